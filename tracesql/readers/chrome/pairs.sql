-- Joins begin and end records into spans. An end with no begin stays as it is, and is counted later.
-- Async spans may cross threads, so each id gets a track of its own.
with shared_ids as (
    select hash(category, ref, name) as async_id from records
    where phase in ('b', 'S') group by all having count(distinct pid) > 1
), marks as (
    -- Only numbers go through the two sorts.
    select seq, ts_ns, if(phase in ('B', 'b', 'S'), 1, -1)::tinyint as rise,
        case
            when phase in ('B', 'E') then hash(pid, tid)
            -- An id is global, unless several processes begin spans with it.
            when hash(category, ref, name) in (from shared_ids) then hash(category, ref, name, pid)
            else hash(category, ref, name)
        end as stack
    from records
    where phase in ('B', 'E', 'b', 'e', 'S', 'F') and ts_ns is not null
), levelled as (
    -- A begin's end is the next mark between the same two heights. A window with no clauses takes rows as they
    -- come, so after a plain sort it is several times quicker than one that sorts for itself.
    select *, (sum(rise) over (rows unbounded preceding))::bigint + (rise = -1)::int as level
    from (from marks order by stack, ts_ns, seq)
), matched as materialized (
    select seq, rise, lead(seq) over turn as end_seq, lead(ts_ns) over turn as end_ns
    from levelled
    window turn as (partition by stack, level order by ts_ns, seq)
    qualify rise = 1 or row_number() over turn = 1
), pairs as (
    select seq as begin_seq, end_seq, end_ns from matched where rise = 1
), end_args as (
    select seq as end_seq, args as more from records where phase in ('E', 'e', 'F') and args is not null
)
select
    seq, if(begin_seq is null, phase, 'X') as phase, kind, category, name, pid,
    if(phase in ('b', 'n', 'S', 'T', 'p'), concat_ws(' ', 'async', category, ref), tid) as tid,
    ts_ns, if(begin_seq is null, dur_ns, try(end_ns - ts_ns)) as dur_ns, ref,
    case
        when begin_seq is null then correlation
        else try_cast(coalesce(more ->> '$.correlation', args ->> '$.correlation') as bigint)
    end as correlation,
    case when more is null then args else json_merge_patch(coalesce(args, '{}'), more) end as args
from (
    from records
    where phase in ('E', 'e', 'F') is not true or ts_ns is null or seq in (select seq from matched where rise = -1)
)
left join (from pairs left join end_args using (end_seq)) on seq = begin_seq
