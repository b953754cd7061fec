-- summary: One row per communication kernel, described by its own args or else by those of the op that launched it.
-- key: id
-- column: id BIGINT  Its row of `kernels`.
-- column: collective VARCHAR  `allreduce`, `allgather`, `reduce_scatter`, `all_to_all`, `broadcast`, `send` and so on.
-- column: process_group VARCHAR  The group's recorded name.
-- column: group_size INTEGER  The number of ranks in the group.
-- column: sequence BIGINT  Its place, from 0, among the trace's collectives of that group, in order of launch.
-- column: bytes BIGINT  The size of the input, or for `allgather` of the output.
-- column: dtype VARCHAR  The elements' type, as recorded.
-- column: device INTEGER  The GPU's number.
-- column: stream BIGINT  The stream's number.
-- column: start_ns BIGINT  From the trace's first event.
-- column: end_ns BIGINT  From the trace's first event.
-- column: dur_ns BIGINT  Time on the GPU, which includes waiting for the other ranks.
-- column: step BIGINT  The step of its launch.
with work as materialized (
    select * from linked_work where kind = 'kernel' and family = 'communication'
), wanted as materialized (
    select id, seq from tree where id in (select unnest([id, op_id]) from work)
), described as materialized (
    select id,
        from_json(args, '{
            "Collective name": "VARCHAR", "Process Group Name": "VARCHAR", "Group size": "INTEGER",
            "In msg nelems": "BIGINT", "Out msg nelems": "BIGINT", "dtype": "VARCHAR"
        }') as about
    from spans join wanted using (seq)
    where args like '%"Collective name"%'
), combined as (
    select w.*, coalesce(own.about, op.about) as about, coalesce(w.start_ns - l.launch_delay_ns, w.start_ns) as launch_ns
    from work w
    left join described own on own.id = w.id
    left join described op on op.id = w.op_id
    left join links l on l.gpu_id = w.id
)
select
    id,
    coalesce(collective_of(about['Collective name']), collective_of(op_name), collective_of(name)) as collective,
    nullif(about['Process Group Name'], '') as process_group, about['Group size'] as group_size,
    row_number() over (partition by device, process_group order by launch_ns, start_ns, id) - 1 as sequence,
    try(if(collective = 'allgather', about['Out msg nelems'], about['In msg nelems']) * element_bytes(about['dtype']))
        as bytes,
    about['dtype'] as dtype, device, stream, start_ns, end_ns, dur_ns, step
from combined
order by id
