"""Canned queries against the rows in tests/golden/, and those against what the fixtures' makers know.

A golden file is CSV under one line of JSON: `# {"trace": ..., "params": ..., "filters": ...}`. Its name, up
to the first dot, is the query's. TRACESQL_UPDATE_GOLDEN=1 rewrites the rows.
"""

import csv
import io
import json
import os
from collections import Counter
from itertools import pairwise

import pytest

from fixtures import synthetic_inference
from fixtures.synthetic_gpu import ACTIVATION_BYTES, Job
from fixtures.timeline import LAUNCH_NS
from tests.support import FIXTURES, ROOT
from tracesql.session import canned

GOLDEN = sorted((ROOT / "tests/golden").glob("*.csv"))
JOB = Job()
WORK = JOB.run().work
KERNELS = [work for work in WORK if work.kind == "kernel"]


@pytest.fixture
def run(opened):
    def run(name, trace="synthetic_gpu", **params):
        session = opened(f"fixtures/{trace}.json.gz").filter()
        return session.run(name, **params).to_arrow_table().to_pylist()

    return run


@pytest.mark.parametrize("path", GOLDEN, ids=lambda path: path.stem)
def test_golden_rows(opened, path):
    header, _, expected = path.read_text(encoding="utf-8").partition("\n")
    case = json.loads(header.removeprefix("# "))
    session = opened(case["trace"]).filter(**case.get("filters", {}))
    result = session.run(path.name.partition(".")[0], **case.get("params", {}))
    rows = [
        [round(cell, 6) if isinstance(cell, float) else cell for cell in row] for row in result.fetchall()
    ]
    csv.writer(out := io.StringIO(), lineterminator="\n").writerows([result.columns, *rows])
    actual = out.getvalue().replace(f"{ROOT.resolve()}/", "")
    if os.environ.get("TRACESQL_UPDATE_GOLDEN"):
        path.write_text(f"{header}\n{actual}", encoding="utf-8")
    assert rows
    assert actual == expected


def test_every_query_has_a_golden_file():
    assert {query.name for query in canned.built_in()} == {path.name.partition(".")[0] for path in GOLDEN}


def by(key, work):
    totals = Counter()
    for one in work:
        totals[key(one)] += one.dur_ns
    return totals


def column(rows, key, value):
    return {row[key]: row[value] for row in rows if row[value]}


def busy_ns(work):
    edges = sorted({at for w in work for at in (w.start_ns, w.start_ns + w.dur_ns)})
    stretches = pairwise(edges)
    return sum(b - a for a, b in stretches if any(w.start_ns <= a < w.start_ns + w.dur_ns for w in work))


def test_gpu_time_goes_to_what_launched_it(run):
    assert column(run("top_kernels"), "name", "total_ns") == by(lambda w: w.name, KERNELS)
    assert column(run("top_ops"), "name", "self_gpu_ns") == by(lambda w: w.op, WORK)
    assert column(run("phases"), "phase", "gpu_ns") == by(lambda w: w.phase, WORK)
    assert column(run("step_times"), "step", "gpu_ns") == by(lambda w: w.step, WORK)
    pairs = {(row["op_name"], row["name"]): row["total_ns"] for row in run("op_kernels")}
    assert pairs == by(lambda w: (w.op, w.name), WORK)
    for phase in ("forward", "backward"):
        own = by(lambda w: w.module, [w for w in WORK if w.phase == phase and w.module])
        assert column(run("modules"), "module", f"{phase}_gpu_ns") == {**own, "Net_0": own.total()}
    model = next(row for row in run("python_lines") if row["file"] == "model.py")
    assert model["gpu_ns"] == sum(w.dur_ns for w in WORK if w.module)


def test_busy_and_idle_time(run):
    compute = [w for w in KERNELS if not w.name.startswith("nccl")]
    (gpu,) = run("gpu_breakdown")
    assert (gpu["busy_ns"], gpu["compute_ns"]) == (busy_ns(WORK), busy_ns(compute))
    assert run("comm_overlap")[0]["exposed_ns"] == busy_ns(KERNELS) - busy_ns(compute)
    assert sum(row["busy_ns"] for row in run("occupancy_timeline")) == busy_ns(WORK)
    assert sum(row["idle_ns"] for row in run("idle_causes")) == gpu["window_ns"] - busy_ns(WORK)
    for row in run("step_times"):
        assert row["gpu_busy_ns"] == busy_ns([w for w in WORK if w.step == row["step"]])


def test_the_planted_faults_are_named(run):
    gaps = run("idle_gaps", limit=JOB.steps - 1)
    assert {row["python"] for row in gaps} == {"data.py(12): read_batch"}
    assert all(row["dur_ns"] > JOB.loading_ns and "DataLoader" in row["host"] for row in gaps)
    item = run("sync_points")[0]
    assert (item["op_name"], item["file"], item["line"], item["calls"]) == (
        "aten::item",
        "train.py",
        33,
        JOB.steps,
    )
    assert run("python_hotspots")[0]["self_ns"] == JOB.steps * JOB.loading_ns
    assert sum(row["launch_ns"] for row in run("launch_delays")) == len(WORK) * LAUNCH_NS


def test_memory_and_messages(run):
    live = JOB.layers * ACTIVATION_BYTES
    assert column(run("peak_memory"), "op_name", "bytes") == {"aten::mm": live, "aten::relu": live}
    assert max(row["allocated_bytes"] for row in run("memory_timeline")) == 2 * live
    assert run("transfer_bandwidth")[0]["gb_per_s"] == ACTIVATION_BYTES / 350_000
    assert run("collective_summary")[0]["total_bytes"] == JOB.steps * live


def test_inference_ranges(run):
    work, rows = synthetic_inference.run().work, run("annotations", "synthetic_inference")
    ranges = by(lambda w: "prefill" if w.step is None else "decode", work)
    assert column(rows, "name", "gpu_ns") == ranges
    (products,) = run("tensor_core_use", "synthetic_inference")
    assert products["tensor_core_ns"] == by(lambda w: w.name, work)[synthetic_inference.GEMM]


@pytest.mark.parametrize("trace", ["cpu_cnn", "cpu_transformer"])
def test_top_ops_equals_key_averages(run, trace):
    averages = json.loads((FIXTURES / f"{trace}.key_averages.json").read_text())
    ours = {row["name"]: row for row in run("top_ops", trace, limit=1000)}
    assert {name for name in averages if name.startswith(("aten::", "autograd::"))} <= set(ours)
    for name, row in ours.items():
        assert row["calls"] == averages[name]["calls"]
        assert row["cpu_ns"] / 1000 == pytest.approx(averages[name]["cpu_us"], abs=0.002)
        assert row["self_cpu_ns"] / 1000 == pytest.approx(averages[name]["self_cpu_us"], abs=0.002)
