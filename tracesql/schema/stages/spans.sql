-- summary: The records that become events, with times from the trace's start.
-- stored: no
select *, start_ns + dur_ns as end_ns
from (
    select
        seq, kind, category, name, coalesce(pid, '') as pid, coalesce(tid, '') as tid, ref, correlation, args,
        ts_ns - getvariable('trace').first_ns as start_ns,
        case when kind = 'instant' then 0 when dur_ns between 0 and getvariable('trace').longest_ns then dur_ns end
            as dur_ns
    from records
    where kind is not null and ts_ns between getvariable('trace').first_ns and getvariable('trace').last_start_ns
)
