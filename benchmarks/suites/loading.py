"""The first answer from a trace, and the next."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from benchmarks.bench import TOP_KERNELS, Bench
from benchmarks.measure import Comparison


def comparisons(bench: Bench) -> Iterator[Comparison]:
    for seed in ("kernels", "stacks"):
        trace = bench.trace(seed)
        job = ("query", TOP_KERNELS, trace)
        yield Comparison(f"{trace.name}, empty cache", bench.cold(*job), bench.json_load(trace), 0.22)
        yield Comparison(f"{trace.name}, cached", bench.warm(*job), bench.duckdb_start, 2)
    small = bench.trace("nccl", 10)
    yield Comparison(
        f"{small.name}, empty cache", bench.cold("query", TOP_KERNELS, small), bench.duckdb_start, 3.5
    )

    clean = bench.trace("kernels")
    damaged = _with_bad_byte(bench, clean)
    ours, yardstick = (bench.cold("query", TOP_KERNELS, path) for path in (damaged, clean))
    yield Comparison(f"{damaged.name}, empty cache", ours, replace(yardstick, label=clean.name), 1.3)


def _with_bad_byte(bench: Bench, trace: Path) -> Path:
    def make(path: Path) -> None:
        text = bytearray(trace.read_bytes())
        text[text.index(b"aten::", len(text) * 9 // 10)] = 0xFF
        path.write_bytes(text)

    return bench.made(f"bad-byte-{trace.name}", make)
