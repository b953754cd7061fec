-- summary: The FLOPs and bytes of each outermost op that has a formula, worked out once for each distinct call.
--   docs/diagnose.md gives the formulas.
with formulas as (
    select name, formula_of(name) as formula from (select distinct name from op_args) where formula is not null
), calls as materialized (
    select name, formula, input_shapes, input_types, concrete_inputs, list(id) as ids
    from op_args join formulas using (name)
    where input_shapes <> '[]'
    group by all
), parsed as materialized (
    select name, formula, ids, from_json(input_shapes, '[["DOUBLE"]]') as shapes,
        from_json(concrete_inputs, '["VARCHAR"]') as scalars,
        [elements_in(shape) for shape in shapes] as n, from_json(input_types, '["VARCHAR"]') as types
    from calls
), sized as materialized (
    select *, [element_bytes(type) for type in types] as e,
        [n[i] * e[i] for i in range(1, len(n) + 1)] as size
    from parsed
), products as (
    select ids, if(formula = 'product', 1, 2) as i, shapes[i] as a, shapes[i + 1] as b,
        if(len(b) > 1, b[-1], 1) as columns,
        if(name like 'aten::addbmm%', a[-2], elements_in(a[:-2])) * columns as output,
        2 * n[i] * columns as flops,
        list_sum(size[:i + 1]) + output * case name when 'aten::_int_mm' then 4 else e[i] end as bytes
    from sized where formula like 'product%' and len(shapes[if(formula = 'product', 2, 3)]) > 0
), convolutions as (
    select ids, shapes[1] as x, shapes[2] as w, scalars[7] = 'True' as transposed,
        -- Stride, padding, dilation and output padding. One value stands for every dimension.
        [try_cast(scalars[i] as double[]) for i in [4, 5, 6, 8]] as settings,
        [[coalesce(setting[d], setting[1]) for setting in settings] for d in range(1, len(w) - 1)] as by_dimension,
        list_transform(by_dimension, lambda s, d: if(
            transposed,
            (x[d + 2] - 1) * s[1] - 2 * s[2] + s[3] * (w[d + 2] - 1) + s[4] + 1,
            floor((x[d + 2] + 2 * s[2] - s[3] * (w[d + 2] - 1) - 1) / s[1]) + 1
        )) as sides,
        x[1] * if(transposed, w[2] * try_cast(scalars[9] as double), w[1]) * list_product(sides) as output,
        2 * if(transposed, n[1], output) * elements_in(w[2:]) as flops,
        -- A stride longer than the filter skips part of the input.
        size[1] * if(transposed, 1, list_product(list_transform(by_dimension, lambda s, d: least(1, w[d + 2] / s[1]))))
            + list_sum(size[2:3]) + output * e[1] as bytes
    from sized where formula = 'convolution'
), convolution_gradients as (
    select ids, try_cast(scalars[11] as boolean[])::integer[] as wanted,
        2 * if(scalars[8] = 'True', n[2], n[1]) * elements_in(shapes[3][2:]) * (wanted[1] + wanted[2]) as flops,
        size[1] + (size[2] + size[3]) * (wanted[1] + wanted[2]) as bytes
    from sized where formula = 'convolution_backward'
), attention as (
    select ids, formula = 'attention_backward' as backward, 1 + backward::integer as i,
        shapes[i] as q, shapes[i + 1] as k, shapes[i + 2] as v,
        -- The first flag is `is_causal`, unless `compute_log_sumexp` comes before it.
        list_filter(scalars, lambda scalar: scalar in ('True', 'False'))[
            if(not backward and regexp_matches(name, 'efficient|cudnn'), 2, 1)
        ] = 'True' as causal,
        least(q[-2], k[-2]) as side,
        elements_in(q[:-3]) * if(causal, q[-2] * side - side * side / 2, q[-2] * k[-2]) as pairs,
        2 * pairs * if(backward, 3 * q[-1] + 2 * v[-1], q[-1] + v[-1]) as flops,
        list_sum(size[i:i + 2]) * i + elements_in(q[:-2]) * v[-1] * e[i] as bytes
    from sized where formula like 'attention%'
), norms as (
    select ids,
        n[1] * case
            when formula = 'norm_backward' then 10
            when name like '%batch_norm%' and (scalars[6] = 'False' or name like '%no_training') then 2
            else 5
        end as flops,
        list_sum(size) + size[1] as bytes
    from sized where formula like 'norm%'
), reductions as (
    select ids, shapes[1] as x, scalars[if(name like '%norm', 3, 2)] as recorded,
        coalesce(try_cast(recorded as bigint[]), try_cast('[' || recorded || ']' as bigint[])) as dimensions,
        n[1] as flops,
        size[1] + e[1] * coalesce(n[1] / nullif(list_product([x[d + (d >= 0)::integer] for d in dimensions]), 0), 1) as bytes
    from sized where formula = 'reduction' and not (name in ('aten::max', 'aten::min') and coalesce(len(shapes[2]), 0) > 0)
), elementwise as (
    select ids,
        if(list_min(n) = 0, 0, elements_in([
            list_max([shape[-d] for shape in shapes]) for d in range(1, list_max([len(shape) for shape in shapes]) + 1)
        ])) as output,
        if(formula = 'move', 0, output) as flops,
        list_sum(size) + output * case formula
            when 'move' then 0 when 'comparison' then 1 else e[if(name = 'aten::where', 2, 1)]
        end as bytes
    from sized where formula in ('elementwise', 'comparison', 'move') and len(shapes) > (name = 'aten::where')::integer
), costs as (
    select unnest(ids) as id, try_cast(flops as bigint) as flops, try_cast(bytes as bigint) as bytes
    from (
        select ids, flops, bytes from products
        union all select ids, flops, bytes from convolutions
        union all select ids, flops, bytes from convolution_gradients
        union all select ids, flops, bytes from attention
        union all select ids, flops, bytes from norms
        union all select ids, flops, bytes from reductions
        union all select ids, flops, bytes from elementwise
    )
    where flops >= 0
)
select id, flops, bytes
from costs join (select id, last_descendant_id from tree) using (id)
qualify coalesce(id > max(last_descendant_id) over (order by id rows between unbounded preceding and 1 preceding), true)
