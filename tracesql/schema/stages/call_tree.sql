-- summary: Each frame's caller, depth, and the nearest module call around it.
-- finished: in ingest/trees.py
-- holds: 30 bytes an event
select id::integer as id, coalesce(caller_id, -1)::integer as caller_id,
    coalesce(name like 'nn.Module: %', false) as is_module,
    -- A recorded caller can skip frames, modules among them, that are running around this one.
    coalesce(if(t.id is null, caller_id, t.frame_id), -1)::integer as around_id
from frames left join tree t using (id)
order by id
