-- summary: Each distinct name of a frame, numbered and taken apart.
select row_number() over (order by name)::integer as name_id, name, unnest(frame_parts(name))
from (select distinct name from frames)
