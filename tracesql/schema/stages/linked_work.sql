-- summary: `gpu_work` with its event, step, op and launch.
-- offers: id, kind, name, short_name, family, device, stream, start_ns, end_ns, dur_ns, step, op_id, op_name,
--   registers_per_thread, shared_memory_bytes, recorded_occupancy
with wanted as materialized (
    select id, seq from tree where id in (select op_id from links union all select launch_id from links)
), names as materialized (
    select id, name from spans join wanted using (seq)
)
select w.*, t.id, l.step, l.op_id, op.name as op_name, launch.name as launch_name
from gpu_work w
join tree t using (seq)
left join links l on l.gpu_seq = w.seq
left join names op on op.id = l.op_id
left join names launch on launch.id = l.launch_id
