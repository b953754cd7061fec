"""Each command and each interface, on small, large, gzipped and many traces. These have no targets."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from benchmarks.bench import TOP_KERNELS, Bench
from benchmarks.measure import Comparison

_API = "import sys, tracesql; tracesql.open(sys.argv[1]).sql(sys.argv[2]).fetchall()"
_RULES = '[[rule]]\nname = "kernel time"\nsql = "select sum(dur_ns) from kernels"\nmax = 1e18\n'


def comparisons(bench: Bench) -> Iterator[Comparison]:
    large = bench.trace("kernels")
    for source in (bench.trace("nccl", 10), large, bench.gzipped(large), bench.many(20)):
        for state, make in (("empty cache", bench.cold), ("cached", bench.warm)):
            query = make("query", TOP_KERNELS, source)
            jobs = {
                "REPL": replace(query, argv=(query.argv[0], "repl", str(source)), stdin=f"{TOP_KERNELS};"),
                "Python API": replace(query, argv=bench.python("", _API, source, TOP_KERNELS).argv),
            }
            if source.suffix != ".gz":  # only the parse differs, which every command shares
                jobs |= {
                    arguments[0]: bench.afresh(make(*arguments)) for arguments in _commands(bench, source)
                }
            for name, job in jobs.items():
                yield Comparison(f"{name}, {source.name}, {state}", job, query)


def _commands(bench: Bench, source: Path) -> Iterator[tuple[object, ...]]:
    out = bench.written
    yield "run", "summary", source
    yield "tree", "ProfilerStep#%", source
    yield "timeline", source
    yield "diagnose", source
    yield "compare", source, source
    yield "check", bench.made("rules.toml", lambda path: path.write_text(_RULES)), source
    yield "ingest", source, "--db", out / "traces.duckdb"
    yield "export", source, "-o", out / "lake"
    yield "report", source, "-o", out / "report.html"
    if source.is_dir():
        yield "trend", source
