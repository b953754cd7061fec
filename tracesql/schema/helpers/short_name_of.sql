-- summary: A kernel's name without its return type, namespaces, template arguments and parameters. The profiler
--   leaves a very long name mangled, as `_ZN7cutlass6KernelI...`, where each part follows its length.
create macro short_name_of(name) as
coalesce(nullif(case
    when regexp_matches(name, '^_ZN\d') then list_reduce(
        range(8),
        lambda seen, _: [
            if(size is null, seen, {
                'part': ltrim(seen.rest, '0123456789')[:size],
                'rest': ltrim(ltrim(seen.rest, '0123456789')[size + 1:], 'L')
            })
            for size in [try_cast(regexp_extract(seen.rest, '^\d{1,4}') as integer)]
        ][1],
        {'part': '', 'rest': name[4:]}
    ).part
    else regexp_extract(
        replace(replace(name, '(anonymous namespace)::', ''), '<unnamed>::', ''),
        '^(?:std::enable_if<.*?>::type |void )?(?:[\w$]+::)*([^<(]*)', 1
    )
end, ''), name)
