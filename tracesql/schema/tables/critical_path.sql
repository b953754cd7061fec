-- summary: One row per segment of the chain of work that sets the wall time, across threads and streams. The
--   segments tile the time from the first step's start to the end of the last step's work, or the whole of a trace
--   that has no steps.
-- key: trace_id, start_ns
-- column: step BIGINT  The step whose work it is. A step lasts until the path reaches the next one's work.
--   NULL at first if the GPU is still running what was launched before the first step.
-- column: event_id BIGINT  The GPU work or innermost host event that runs throughout it. NULL if none does.
-- column: start_ns BIGINT  From the trace's first event.
-- column: end_ns BIGINT  The start of the next segment.
-- column: cause VARCHAR  On the host: `host`, `data_loading`, `launch` (the call, and the delay until its work
--   starts), `sync` (a blocking call, while no work that it waits for runs) or `untraced`. On the GPU: `kernel`,
--   `transfer` or `gpu_gap` (between one piece of work and the next). On either: `communication`.
-- column: owner_id BIGINT  The innermost op around the event, or around the launch of the work that runs or is due.
-- column: gpu_idle_ns BIGINT  The part of it in which no GPU works. NULL in a trace with no GPU work.
-- finished: in ingest/critical_path.py, from a row for each event
-- beside: select count(*) as events from tree
-- holds: 155 bytes for each row of tree
with named as materialized (
    select seq, kind, name from spans
    where kind not in ('python', 'instant', 'op', 'annotation')
        or (kind in ('op', 'annotation') and (name like 'gloo:%' or (kind = 'op' and name not like '%::%')))
), roles as (
    select kind, name,
        kind in ('kernel', 'memcpy', 'memset') as is_work,
        kind in ('memcpy', 'memset') as is_transfer,
        if(kind = 'kernel', family_of(name) = 'communication', name like 'gloo:%') as is_communication,
        kind = 'runtime' and blocks_host(name) as is_blocking,
        -- A copy holds up the host if the call is not asynchronous, or the memory is pageable.
        if(kind = 'memcpy', name like '%Pageable%', kind = 'runtime' and name like '%Memcpy%' and name not like '%Async%')
            as is_blocking_copy,
        kind = 'runtime' and launches_what(name) = 'graph' as is_graph_launch,
        kind = 'op' and not is_backward(name) as may_be_range,
        kind = 'other' as is_other, kind = 'profiler' as is_profiler, kind = 'gpu_sync' as is_sync_record
    from (select distinct kind, name from named)
)
select
    t.id::integer as id, track_id::integer as track_id, process, on_thread, start_ns, coalesce(end_ns, start_ns) as end_ns,
    end_ns is null as unfinished, coalesce(parent_id, -1) as parent_id, last_descendant_id, depth,
    coalesce(if(is_op, t.id, coalesce(t.op_id, l.op_id)), -1)::integer as op_id,
    if(is_step, t.step, -1) as step, is_op, is_instant, is_backward, is_data_loading,
    coalesce(host_id, -1)::integer as launch_id,
    w.id is not null as has_record, coalesce(awaited_id, -1)::integer as awaited_id,
    coalesce(columns(r.* exclude (seq)), false)
from tree t
join (select track_id, dense_rank() over (order by pid)::integer as process, kind = 'thread' as on_thread from tracks)
    using (track_id)
left join (
    select seq, roles.* exclude (kind, name)
    from named join roles on roles.kind = named.kind and roles.name is not distinct from named.name
) r using (seq)
left join links l on l.gpu_id = t.id
left join recorded_waits w on w.id = t.id
