-- summary: For each call of a module, the modules being called, outermost first.
with recursive modules as materialized (
    select id, outer_module_id, module from call_tree join frame_names using (name_id) where id = module_id
), paths as (
    select id as module_id, module as module_path from modules where outer_module_id is null
    union all
    select id, module_path || '/' || module from paths join modules on outer_module_id = module_id
)
from paths
