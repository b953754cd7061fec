"""Ten times the input, with and without a limit on memory. Compare each job's memory with its limit."""

from collections.abc import Iterator
from dataclasses import replace

from benchmarks.bench import TOP_KERNELS, Bench
from benchmarks.measure import Comparison


def comparisons(bench: Bench) -> Iterator[Comparison]:
    usual, large = bench.trace("kernels"), bench.trace("kernels", 10 * bench.large_mb)
    for name, arguments, limit in (
        ("a query on kernel times", ("query", TOP_KERNELS), "500MB"),
        ("top_ops", ("run", "top_ops"), "1GB"),
        ("export", ("export", "-o", bench.written), "3GB"),
    ):
        for options in ((), ("--memory-limit", limit)):
            ours, yardstick = (bench.afresh(bench.cold(*arguments, t, *options)) for t in (large, usual))
            label = " ".join([f"{name}, {large.name}", *options])
            yield Comparison(label, ours, replace(yardstick, label=usual.name), 12)
