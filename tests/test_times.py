"""Impossible times, and GPU records that were lost."""

import random
from decimal import Decimal

import pytest

from tests.support import diagnostics, kernel, launch, rows, span, value, write_trace

EPOCH_US = 1_712_195_495_500_000


@pytest.mark.parametrize("base", [EPOCH_US, 1_414_456_661_601])
@pytest.mark.parametrize("stray", [0, -5, 9_000_000_000_000_000])
def test_a_stray_time_does_not_stretch_the_trace(tmp_path, base, stray):
    path = write_trace(
        tmp_path / "t.json", [span("stray", stray, 1), span("a", base, 5), span("b", base + 7, 3)]
    )
    assert rows(path, "select origin_ns, dur_ns from traces") == [(base * 1000, 10_000)]
    assert diagnostics(path) == {"impossible_time": ("warning", 1)}


def test_a_trace_may_start_at_zero_and_last_hours(tmp_path):
    path = write_trace(tmp_path / "t.json", [span("job", 0, 8 * 10**9), span("late", 7 * 10**9, 1)])
    assert rows(path, "select name, depth from events order by id") == [("job", 0), ("late", 1)]
    assert diagnostics(path) == {}


@pytest.mark.parametrize("dur", [-1, 18446744073709551, 9223372036854775807, 10**12, None, "soon"])
def test_a_span_with_no_believable_end(tmp_path, dur):
    events = [span("step1", 0, 50), span("stuck", 10, dur), span("inside", 20, 5), span("step2", 60, 10)]
    path = write_trace(tmp_path / "t.json", events)
    assert rows(path, "select name, depth, dur_ns from events order by id") == [
        ("step1", 0, 50_000),
        ("stuck", 1, None),
        ("inside", 2, 5_000),
        ("step2", 0, 10_000),
    ]
    assert value(path, "select dur_ns from traces") == 70_000
    assert [count for _, count in diagnostics(path).values()] == [1]


def test_records_that_cannot_be_events_are_counted(tmp_path):
    events = [span("a", 0, 1), span("b", None, 1), span("c", "x", 1), {}, {"ts": 1}, {"ph": "O", "ts": 1}]
    assert diagnostics(write_trace(tmp_path / "t.json", events)) == {
        "no_time": ("warning", 2),
        "no_phase": ("warning", 1),
        "empty_records": ("info", 1),
        "other_phases": ("info", 1),
    }


CAPTURE = [launch(28, 50, "cudaStreamBeginCapture"), launch(42, 51, "cudaStreamEndCapture")]


@pytest.mark.parametrize(
    ("recorded", "extra", "expected"),
    [
        ([1, 2, 5], [], {"lost_gpu_records": ("warning", 2)}),
        ([1, 2], [], {"lost_gpu_records": ("warning", 3)}),
        ([1, 2, 5], CAPTURE, {"captured_launches": ("info", 2)}),
        ([1, 2], [kernel("long", 30, 100, 2)], {"kernels_after_end": ("info", 3)}),
        ([], [span("k", 1, 1, "cuda_profiler_range", 0, 0)], {"counter_mode": ("info", 5)}),
    ],
)
def test_launches_with_no_kernel(tmp_path, recorded, extra, expected):
    events = [launch(10 * n, n) for n in range(1, 6)] + [kernel("k", 10 * n + 2, 1, n) for n in recorded]
    assert diagnostics(write_trace(tmp_path / "t.json", events + extra)) == expected


def test_a_kernel_with_no_duration_is_a_warning(tmp_path):
    path = write_trace(tmp_path / "t.json", [launch(0, 1), kernel("k", 2, "soon", 1)])
    assert diagnostics(path) == {"impossible_duration": ("warning", 1)}


def test_a_flow_centuries_away_breaks_no_table(tmp_path):
    far = {"ph": "s", "id": 1, "pid": 1, "tid": 1, "ts": -9 * 10**15}
    path = write_trace(
        tmp_path / "t.json", [span("a", EPOCH_US, 1), far, far | {"ph": "C", "args": {"a": 1}}]
    )
    assert rows(path, "select (select count(*) from flows), ts_ns from counters") == [(0, None)]


@pytest.mark.parametrize("last_us", [2**20, 2**42, 2**43 - 10**6, 2**43, EPOCH_US])
def test_every_nanosecond_is_kept_however_large_the_times_grow(tmp_path, last_us):
    rng = random.Random(last_us)
    early = [rng.randrange(10**9) + min(last_us, 2**43 - 10**7) * 1000 for _ in range(3000)]
    late = [rng.randrange(10**9) + last_us * 1000 for _ in range(3000)]
    times = [(ns, rng.randrange(10**9)) for ns in early + late]
    text = ",".join(
        f'{{"ph": "X", "pid": 1, "tid": 1, "ts": {Decimal(ts) / 1000}, "dur": {Decimal(dur) / 1000}}}'
        for ts, dur in times
    )
    (path := tmp_path / "t.json").write_text(f"[{text}]")
    found = rows(path, "select origin_ns + start_ns, e.dur_ns from events e, traces order by all")
    assert found == sorted(times)
