"""Canned queries from an empty cache, against the analyses of HTA and TraceLens, if their paths are given.

Each peer prints one figure, which must be ours to 1%. docs/peers.md says why they are not equal.
"""

import csv
import io
import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from benchmarks.bench import Bench
from benchmarks.measure import Comparison, Job

_HTA = """
import os, sys
from hta.trace_analysis import TraceAnalysis
trace = TraceAnalysis({0: sys.argv[1]}, os.path.dirname(sys.argv[1]), include_last_profiler_step=True)
"""
_TRACELENS = """
import sys
from TraceLens import TreePerfAnalyzer
trace = TreePerfAnalyzer.from_file(sys.argv[1])
"""
# Its quickest way to a GPU's timeline, which builds no call tree.
_TRACELENS_EVENTS = """
import sys
from TraceLens import GPUEventAnalyser
from TraceLens.util import DataLoader
events = DataLoader.load_data(sys.argv[1])["traceEvents"]
for uid, event in enumerate(events):
    event["UID"] = uid
"""
_LOADERS = {
    "HTA": ("hta", _HTA),
    "TraceLens": ("tracelens", _TRACELENS),
    "TraceLens without its tree": ("tracelens", _TRACELENS_EVENTS),
}


@dataclass(frozen=True)
class Analysis:
    """Our figure is `combine` of the query's `column`, and the peer's is the Python expression `theirs`."""

    query: str
    seed: str
    combine: Callable[[Iterable[float]], float]
    column: str
    peer: str
    theirs: str

    def agrees(self, ours: str, theirs: str) -> bool:
        figure = self.combine(float(row[self.column] or 0) for row in csv.DictReader(io.StringIO(ours)))
        return math.isclose(figure, float(theirs.split()[-1]), rel_tol=0.01)


_ANALYSES = (
    Analysis(
        "gpu_breakdown", "kernels", sum, "compute_ns", "HTA",
        "trace.get_temporal_breakdown(visualize=False)['compute_time(us)'][0] * 1e3",
    ),
    Analysis(
        "top_kernels", "old", max, "total_ns", "HTA",
        "trace.get_gpu_kernel_breakdown(visualize=False)[1]"
        ".query('name != \"others\"')['sum (us)'].max() * 1e3",
    ),
    Analysis(
        "launch_delays -p limit=1000", "old", sum, "queued_ns", "HTA",
        "trace.get_cuda_kernel_launch_stats(visualize=False)[0]['launch_delay'].sum() * 1e3",
    ),
    Analysis(
        "idle_causes -p by_stream=true", "old", sum, "idle_ns", "HTA",
        "trace.get_idle_time_breakdown(visualize=False)[0]['idle_time'].sum() * 1e3",
    ),
    Analysis(
        "queue_depth", "old", max, "max_depth", "HTA",
        "trace.get_queue_length_time_series()[0]['queue_length'].max()",
    ),
    Analysis(
        "gpu_breakdown", "kernels", sum, "compute_ns", "TraceLens",
        "trace.get_df_gpu_timeline().set_index('type')['time ms']['computation_time'] * 1e6",
    ),
    Analysis(
        "gpu_breakdown", "kernels", sum, "compute_ns", "TraceLens without its tree",
        "GPUEventAnalyser(events).compute_metrics()['computation_time'] * 1e3",
    ),
    Analysis(
        "top_ops", "kernels", max, "self_gpu_ns", "TraceLens",
        "trace.get_df_kernel_launchers().groupby('name')['total_direct_kernel_time'].sum().max() * 1e3",
    ),
)  # fmt: skip


def comparisons(bench: Bench) -> Iterator[Comparison]:
    for analysis in _ANALYSES:
        peer, loading = _LOADERS[analysis.peer]
        if peer in bench.peers:
            trace, words = bench.trace(analysis.seed), analysis.query.split()
            argv = (str(bench.peers[peer]), "-c", f"{loading}print({analysis.theirs})", str(trace))
            ours = bench.cold("run", *words, trace, "--format", "csv")
            name = f"{words[0]}, {trace.name}, empty cache"
            yield Comparison(name, ours, Job(analysis.peer, argv), 1 / 10, analysis.agrees)
