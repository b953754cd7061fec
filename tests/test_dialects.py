"""Writers of Chrome JSON other than Kineto, on made-up events in each one's spelling."""

import json

import pytest

from tests.support import load, span, write_trace


def event(name, ts, dur, pid=1, tid=1, cat=None, **args):
    return {"ph": "X", "name": name, "pid": pid, "tid": tid, "ts": ts, "dur": dur, "args": args} | (
        {"cat": cat} if cat else {}
    )


def label(pid, name, tid=None):
    what = "process_name" if tid is None else "thread_name"
    return {"ph": "M", "name": what, "pid": pid, "tid": tid, "args": {"name": name}}


@pytest.fixture
def ask(tmp_path):
    def answers(events, *statements):
        (path := tmp_path / "trace.json").write_text(json.dumps(events))
        with load(path) as session:
            return [session.sql(sql).fetchall() for sql in statements]

    return answers


def test_xla_on_a_gpu(ask):
    details = "regs:32 static_shared:8 dynamic_shared:16 grid:4,2,1 block:128,1,1 occ_pct:100"
    copied = "kind_src:pageable kind_dst:device size:64 dest:0 async:1"
    events = [
        label(701, "/host:CPU"),
        label(1, "/device:GPU:3"),
        label(1, "Stream #13(Compute,MemcpyH2D)", tid=99),
        label(1, "XLA Ops", tid=2),
        event("train", 0, 50, 701, step_num="0"),
        event("$model.py:12 step", 1, 40, 701),
        event("PjitFunction(step)", 2, 30, 701),
        event("fusion", 5, 2, 701, correlation_id="4"),
        event("fusion", 60, 9, tid=99, correlation_id="4", kernel_details=details),
        event("fusion.1", 60, 9, tid=2),
        event("MemcpyH2D", 70, 1, tid=99, memcpy_details=copied),
    ]
    assert ask(
        events,
        "select name, device, stream, grid_y, shared_memory_bytes, step, op_name from kernels",
        "select direction, pageable, bytes from transfers",
        "select file, line, function, gpu_ns from python_frames",
    ) == [
        [("fusion", 3, 13, 2, 24, 0, "PjitFunction(step)")],
        [("HtoD", True, 64)],
        [("model.py", 12, "step", 9000)],
    ]


def test_xla_takes_a_range_for_an_op_if_gpu_work_names_it(ask):
    events = [label(701, "/host:CPU"), label(1, "/device:GPU:0"), label(1, "Stream #13(Compute)", tid=9)]
    events += [
        event("Thunks::Prepare", 0, 1, 701),
        event("fusion.1", 2, 5, 701),
        event("fusion_1", 3, 1, 701, correlation_id="4"),
        event("fusion_1", 9, 1, tid=9, correlation_id="4", hlo_op="fusion.1"),
    ]
    assert ask(events, "select name, gpu_ns from ops") == [[("fusion.1", 1000)]]


def test_xla_on_a_tpu_counts_a_loops_body_once(ask):
    events = [label(1, "/device:TPU:0"), label(1, "XLA Ops", tid=1), label(1, "XLA Modules", tid=2)]
    events += [event("while.3", 0, 9), event("fusion.4", 1, 5), event("jit_step", 0, 9, tid=2)]
    assert ask(events, "select name from kernels") == [[("fusion.4",)]]


@pytest.mark.parametrize("streams", [("all", "12"), ("all",)])
def test_tensorflow_counts_work_once(streams, ask):
    def node(ts, pid):
        return event("MatMul", ts, 3, pid, cat="Op") | {"args": {"name": "dense/MatMul", "op": "MatMul"}}

    events = [label(1, "/job:localhost/replica:0/task:0/device:GPU:1 Compute"), node(0, 1), node(20, 1)]
    for pid, stream in enumerate(streams, 2):
        events += [label(pid, f"/device:GPU:1/stream:{stream} Compute"), node(10, pid), node(30, pid)]
    found = ask(
        events, "select device, k.start_ns, o.start_ns from kernels k join ops o on o.id = op_id order by 2"
    )
    assert found == [[(1, 10_000, 0), (1, 30_000, 20_000)]]


def test_onnxruntime_ties_kernels_to_the_node_before_them(ask):
    shape = {f"{part}_{axis}": "2" for part in ("grid", "block") for axis in "xyz"}
    events = []
    for at in (0, 100):
        events += [
            event(
                "fc_kernel_time", at + 1, 5, cat="Node", op_name="Gemm", input_type_shape=[{"float": [4, 8]}]
            ),
            event("sgemm", at + 150, 7, -1, -1, "Kernel", parent_name="fc_kernel_time", stream="7", **shape),
            event("model_run", at, 50, cat="Session"),
        ]
    found = ask(
        events,
        "select k.step, stream, grid_x, input_shapes from kernels k join ops o on o.id = op_id order by 1",
    )
    assert found == [[(0, 7, 2, "[[4,8]]"), (1, 7, 2, "[[4,8]]")]]


def test_ascend_ties_tasks_to_ops(ask):
    def flow(cat, ts, pid):
        common = {"cat": cat, "id": 2**60 + 1, "tid": 1, "bp": "e"}
        return [common | {"ph": "s", "pid": pid, "ts": ts}, common | {"ph": "f", "pid": 800, "ts": "30"}]

    events = [label(800, "Ascend Hardware"), label(2, "CANN"), label(3, "Overlap Analysis")]
    events += [event("aten::mm", "10", 5, cat="cpu_op"), event("Node@launch", "20", 2, 2)]
    events += [
        event("MatMul", "30", 5, 800),
        event("EVENT_WAIT", "40", 5, 800),
        event("Computing", "30", 5, 3),
    ]
    events += flow("async_npu", "10", 1) + flow("HostToDevice", "20", 2)
    assert ask(events, "select name, device, op_name from gpu_activity") == [[("MatMul", 0, "aten::mm")]]


def test_viztracer_gives_frames(ask):
    events = [event("A.run (/my dir/a (1).py:8)", 0, 9, cat="fee"), event("time.sleep", 1, 5, cat="fee")]
    found = ask(events, "select depth, file, line, function, self_ns from python_frames order by id")
    assert found == [[(0, "/my dir/a (1).py", 8, "A.run", 4000), (1, None, None, "time.sleep", 5000)]]


def test_an_event_list_has_frames_and_steps(ask):
    names = ("ProfilerStep#2", "train.py(3): main", "aten::mm")
    events = [event(name, n, 9 - 2 * n, "CPU functions") for n, name in enumerate(names)]
    found = ask(events, "select o.name, step, function from ops o join python_frames f on f.id = frame_id")
    assert found == [[("aten::mm", 2, "main")]]


def test_the_python_exporter_misplaces_allocations_and_the_sm_count(tmp_path):
    events = [
        span("aten::empty", 0, 9),
        span("[memory]", 1, 50, "cpu_instant_event", Bytes=64, Device_Type=0),
    ]
    gpus = [{"id": 0, "maxThreadsPerMultiprocessor": 132}]
    with load(write_trace(tmp_path / "a.json", events, deviceProperties=gpus)) as session:
        assert session.sql("select sm_count, max_threads_per_sm from devices").fetchall() == [(132, None)]
        assert session.sql("select bytes, op_id from memory").fetchall() == [(64, 0)]
