"""Against Perfetto, if its path is given. It must first give our answer."""

import csv
import io
import os
from collections.abc import Iterator
from pathlib import Path

from benchmarks import shapes
from benchmarks.bench import TOP_KERNELS, Bench
from benchmarks.measure import Comparison, Job

_PERFETTO_SQL = (
    "select name, sum(dur) from slice where category = 'kernel' group by 1 order by 2 desc limit 10"
)


def comparisons(bench: Bench) -> Iterator[Comparison]:
    if "perfetto" not in bench.peers:
        return
    shell = str(bench.peers["perfetto"])

    def compare(trace: Path, cached: bool, target: float | None) -> Comparison:
        ours = (bench.warm if cached else bench.cold)("query", TOP_KERNELS, trace, "--format", "csv")
        theirs = Job("Perfetto", (shell, "-Q", _PERFETTO_SQL, str(trace)))
        return Comparison(
            f"{trace.name}, {'cached' if cached else 'empty cache'}", ours, theirs, target, _same_rows
        )

    kernels = bench.trace("kernels")
    for trace in (kernels, bench.trace("stacks"), bench.gzipped(kernels)):
        yield compare(trace, False, 1 / 3)
    for trace in (shapes.one_line(bench), *(shapes.synthetic(bench, shape) for shape in shapes.SHAPES)):
        yield compare(trace, False, 1 / 2)
    yield compare(bench.trace("old", 35), False, 1.5)
    yield compare(bench.trace("old", 35), True, 1)

    folder = bench.many(200)
    each = "".join(f"{path}\0" for path in folder.iterdir())
    on_every_core = ("xargs", "-0", "-n1", f"-P{len(os.sched_getaffinity(0))}", shell, "-Q", _PERFETTO_SQL)
    theirs = Job("Perfetto on every core", on_every_core, stdin=each)
    yield Comparison(
        "200 traces of 10 MB, empty cache", bench.cold("query", TOP_KERNELS, folder), theirs, 1 / 1.3
    )
    yield Comparison("200 traces of 10 MB, cached", bench.warm("query", TOP_KERNELS, folder), theirs, 1 / 20)


def _same_rows(ours: str, theirs: str) -> bool:
    mine, other = ([row for row in csv.reader(io.StringIO(text)) if row][1:] for text in (ours, theirs))
    return bool(mine) and mine == other
