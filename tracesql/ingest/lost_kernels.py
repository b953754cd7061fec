"""Counts the launches that have no kernel. It is done at load, since every GPU total depends on it."""

from tracesql.facts import Severity
from tracesql.ingest.build import Builder
from tracesql.readers.records import Records
from tracesql.sqltext import sql_beside

_UNMATCHED = """
    select seq from records r anti join gpu_spans g on g.correlation = r.correlation and may_own(r.pid, g.pid)
    where r.correlation > 0 and r.name like '%Launch%'"""
_FATES: dict[str, tuple[Severity, str, str]] = {
    "lost": ("warning", "lost_gpu_records", "launches have no kernel, so GPU time is too low"),
    "queued": ("info", "kernels_after_end", "launches had not run when recording stopped"),
    "captured": ("info", "captured_launches", "launches were captured into a graph, not run"),
    "counters": ("info", "counter_mode", "launches have hardware counters in place of a kernel"),
}


def note(records: Records, builder: Builder, dur_ns: int) -> None:
    if not any(tally.kind == "runtime" for tally in records.census):
        return
    if not records.db.execute(f"{builder.query(_UNMATCHED)} limit 1").fetchall():
        return
    fates = builder.query(
        f"with unmatched_launches as ({_UNMATCHED}) from ({sql_beside(__file__, 'lost_kernels')})"
    )
    counter_mode = any(tally.category == "cuda_profiler_range" for tally in records.census)
    for fate, count in records.db.execute(fates, {"dur_ns": dur_ns}).fetchall():
        records.note(*_FATES["counters" if counter_mode else fate], count)
