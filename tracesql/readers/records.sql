-- Hands Python the args that may hold a secret, to be vetted.
select
    seq, phase, kind, category, name, pid, tid, ts_ns, dur_ns, ref, correlation,
    case
        when args is null then null
        -- Most of a trace is ops whose args are numbers and lists, and events whose keys the profiler fixes.
        when category = 'cpu_op' and args not like '%:"%' and args not like '%:{{%'
            and (strlen(args) < 400 or args not like '%[[[[%') then args
        when strlen(args) < 400 and (
            category in ('python_function', 'cuda_runtime', 'kernel', 'cuda_driver')
            or category in ('gpu_memcpy', 'gpu_memset', 'Runtime', 'Kernel')
        ) then args
        when strlen(args) < 400 and args not like '%:"%' and args not like '%[%' then args
        when regexp_matches(args, {suspect}) then {vet}(seq, args)::json
        else args
    end as args
from ({select})
