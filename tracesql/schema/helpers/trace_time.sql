-- summary: A recorded time, counted from the trace's first event. NULL if it is centuries away.
create macro trace_time(recorded_ns) as try(recorded_ns - getvariable('trace').first_ns)
