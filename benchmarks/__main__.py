import argparse
import compileall
import importlib
import pkgutil
import shutil
from pathlib import Path

import tracesql
from benchmarks import suites
from benchmarks.bench import SHARED, Bench
from benchmarks.measure import Comparison, Job, Run, best_runs

PEERS = {
    "perfetto": "trace_processor_shell",
    "hta": "a Python with HTA",
    "tracelens": "a Python with TraceLens",
}


def main() -> None:
    names = [module.name for module in pkgutil.iter_modules(suites.__path__)]
    parser = argparse.ArgumentParser(prog="make bench ARGS=")
    parser.add_argument("suites", nargs="*", help=f"any of {', '.join(names)}; by default all")
    parser.add_argument("--match", default="", help="only comparisons whose name holds this")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--large-mb", type=int, default=500)
    parser.add_argument("--inputs", type=Path, default=Path(__file__).with_name("inputs"))
    for peer, what in PEERS.items():
        parser.add_argument(f"--{peer}", type=Path, help=f"the path of {what}")
    options = parser.parse_args()
    if not SHARED.is_dir():
        parser.error(f"the inputs are made from the real traces in {SHARED}, which is absent")
    peers = {peer: path for peer in PEERS if (path := getattr(options, peer))}
    bench = Bench(options.inputs.absolute(), options.large_mb, peers)
    # As pip does when it installs. In a checkout, PYTHONDONTWRITEBYTECODE would have every run compile anew.
    compileall.compile_dir(Path(tracesql.__file__).parent, quiet=1)
    shutil.rmtree(bench.folder / "warm-cache", ignore_errors=True)
    comparisons = [
        comparison
        for name in options.suites or names
        for comparison in importlib.import_module(f"benchmarks.suites.{name}").comparisons(bench)
        if options.match in comparison.name
    ]
    report(
        comparisons, best_runs((job for c in comparisons for job in (c.ours, c.yardstick)), options.rounds)
    )


def report(comparisons: list[Comparison], runs: dict[Job, Run]) -> None:
    def ratio(c: Comparison) -> float:
        return runs[c.ours].seconds / runs[c.yardstick].seconds

    print("| job | time | memory | yardstick | its time | its memory | ratio | target |")
    print("|---|--:|--:|---|--:|--:|--:|--:|")
    for c in sorted(comparisons, key=lambda c: -ratio(c) / c.target if c.target else 0):
        ours, theirs = (
            f"{runs[j].seconds:.2f} s | {runs[j].peak_bytes / 1e6:,.0f} MB" for j in (c.ours, c.yardstick)
        )
        target = f"{c.target:.3g}{' (missed)' if ratio(c) > c.target else ''}" if c.target else ""
        if not c.same_answer(runs[c.ours].stdout, runs[c.yardstick].stdout):
            print(f"| {c.name} | | | {c.yardstick.label} | | | answers differ | |")
            continue
        print(f"| {c.name} | {ours} | {c.yardstick.label} | {theirs} | {ratio(c):.3g} | {target} |")


main()
