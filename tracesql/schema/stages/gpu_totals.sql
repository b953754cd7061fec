-- summary: The GPU time launched at or beneath each event that has any.
-- finished: in ingest/trees.py, from the range of ids beneath each event
-- beside: select host_id, dur_ns from links where dur_ns is not null order by host_id
-- beside: from autograd_ranges order by id
select id, last_descendant_id::bigint as last_id from tree
