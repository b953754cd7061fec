"""Walks back from the end of a trace along what each thing waited for, and cuts that path into segments."""

from collections.abc import Iterator
from enum import IntEnum
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from tracesql.ingest import arrays, waits
from tracesql.ingest.arrays import Columns
from tracesql.ingest.nesting import FOREVER, Mask, Times
from tracesql.ingest.waits import Ids

Cause = IntEnum(
    "Cause", "untraced host data_loading launch sync kernel transfer communication gpu_gap", start=0
)


class Path(NamedTuple):
    """Stretches of time, each up to the start of the next."""

    start_ns: Times
    id: Ids  # what runs, or in a delay the work that is due
    delay: Ids  # a delay's cause, else -1


def critical_path(blocks: Iterator[Columns], size: Columns) -> Iterator[pa.RecordBatch]:
    events: Columns = {}
    (count,) = size["events"]
    for block in blocks:
        events = events or {name: np.empty(count, column.dtype) for name, column in block.items()}
        for name, column in block.items():
            events[name][block["id"]] = column
    if count:
        yield _segments(events)
    else:
        yield _table(np.empty((4, 0), np.int64), np.empty(0, np.int64), 0, *np.empty((2, 0), np.int64))


def _segments(events: Columns) -> pa.RecordBatch:
    start, launch = events["start_ns"], events["launch_id"]
    launches = np.zeros(len(start), np.bool_)
    launches[launch[launch >= 0]] = True
    steps = np.flatnonzero(events["step"] >= 0)
    steps = steps[np.argsort(start[steps], kind="stable")]
    busy = _busy(events, launches, steps)

    main, last, begin, finish = _bounds(events, busy, steps)
    path = _walk(events, busy, main, last, finish)
    path = _lasting(path._replace(start_ns=np.clip(path.start_ns, begin, finish)), finish)
    path = _innermost(events, path, finish, (path.delay < 0) & ~events["is_work"][path.id])
    # While another thread pauses between its events, the main thread says what is going on.
    idle = path.id < 0
    at, ids, delay = _innermost(events, path._replace(id=np.where(idle, main, path.id)), finish, idle)

    work = (ids >= 0) & events["is_work"][ids]
    issued = np.where(work, np.where(launch[ids] >= 0, start[launch[ids]], -1), at)
    # Work that was queued before the recording began belongs to no step, nor does what leads up to it.
    launched = np.flatnonzero(work & (launch[ids] >= 0))
    if len(launched):
        issued[: np.flatnonzero(work[: launched[0]]).max(initial=-1) + 1] = -1
    nth = np.maximum.accumulate(np.searchsorted(start[steps], issued, "right"))
    columns = (
        np.append(-1, events["step"][steps])[nth],
        np.where(delay < 0, ids, -1),
        np.where(delay < 0, np.append(_causes(events, launches), Cause.untraced)[ids], delay),
        np.append(events["op_id"].astype(np.int64), -1)[ids],
    )
    is_work = events["is_work"]
    return _table(np.stack(columns), at, finish, start[is_work], events["end_ns"][is_work])


def _busy(events: Columns, launches: Mask, steps: Ids) -> Mask:
    """Where a thread is known to work. In a Python frame or a range, it may be waiting for another."""
    # Before August 2022, ranges were recorded as ops.
    ranges = events["may_be_range"] & np.isin(events["track_id"], events["track_id"][steps])
    working = ("is_other", "is_blocking", "is_data_loading", "is_communication")
    busy: Mask = np.logical_or.reduce(
        [launches, events["is_op"] & ~ranges, *(events[is_] for is_ in working)]
    )
    return busy & events["on_thread"] & ~events["unfinished"]


def _bounds(events: Columns, busy: Mask, steps: Ids) -> tuple[int, int, int, int]:
    """The main thread's last span, the event that ends the path, and the times that the path covers."""
    start, end, track, launch = (events[name] for name in ("start_ns", "end_ns", "track_id", "launch_id"))

    def last_of(ids: Ids) -> int:
        return int(ids[end[ids].argmax()])

    work = np.flatnonzero(events["is_work"])
    if len(steps):
        ends = np.where(events["unfinished"][steps], end.max(), end[steps])
        main, begin, finish = int(steps[ends.argmax()]), start[steps[0]], ends.max()
        work = work[(launch[work] >= 0) & (start[launch[work]] <= finish)]
        host_end, finish = finish, end[work].max(initial=finish)
    else:
        spans = events["on_thread"] & ~events["is_profiler"] & ~events["is_instant"]
        spans &= np.isin(track, np.unique(track[busy])) | ~busy.any()
        main = last_of(np.flatnonzero(spans)) if spans.any() else 0
        begin, finish, host_end = 0, end.max(), end[main] if spans.any() else -1
    on_gpu = len(work) and end[work].max() > host_end
    return main, last_of(work) if on_gpu else main, int(begin), int(finish)


def _walk(events: Columns, busy: Mask, main: int, last: int, finish: int) -> Path:
    """On the host, a stretch's `id` is any event of its thread."""
    track, is_work = events["track_id"], events["is_work"]
    gpu = waits.of_gpu_work(events)
    host = (waits.of_blocking_calls(events, main), waits.of_threads(events, busy, main, finish))
    tops = np.flatnonzero((np.diff(track, prepend=-1) != 0) & events["on_thread"])
    # Besides the waits, the walk can stop at the top of each thread, and it sets out from the main thread.
    waiter = np.concatenate((gpu.waiter, *(w.waiter for w in host), tops, [main]))
    awaited = np.concatenate((gpu.awaited, *(w.awaited for w in host), np.full(len(tops), -1), [last]))
    ended = events["end_ns"][last] if is_work[last] else finish
    at = np.concatenate((gpu.at_ns, *(w.at_ns for w in host), np.full(len(tops), -FOREVER), [ended]))
    count = len(gpu.waiter)
    delay = np.select([awaited < 0, is_work[awaited]], [Cause.untraced, Cause.gpu_gap], Cause.launch)
    awaited[:count][gpu.awaited < 0] = -1 if is_work[main] else main

    before = np.where(awaited < 0, -1, np.searchsorted(gpu.waiter, awaited))
    to_host = np.flatnonzero((awaited >= 0) & ~is_work[awaited])
    pauses = np.arange(count, len(waiter) - 1)
    # Only strictly earlier waits count, so the walk cannot go round in a circle.
    before[to_host] = waits.latest(
        pauses, track[waiter[pauses]], at[pauses], track[awaited[to_host]], at[to_host] - 1
    )
    links = _chain(before)

    # Each link is a delay, which only GPU work has, and then a run.
    ids, on_gpu = waiter[links], links < count
    runs = np.where(on_gpu, events["start_ns"][ids], at[links])
    starts = np.stack((at[links], runs), axis=1).ravel()
    starts[0] = -FOREVER
    run = np.where(on_gpu | events["on_thread"][ids], -1, Cause.untraced)
    return Path(starts, ids.repeat(2), np.stack((np.where(on_gpu, delay[links], run), run), axis=1).ravel())


def _chain(before: Ids) -> Ids:
    """The links that lead to the last one, in order, by pointer doubling."""
    jump = np.append(before, -1)
    path = np.array([len(before) - 1])
    for _ in range(len(before).bit_length()):
        if path[-1] < 0:
            break
        path, jump = np.concatenate((path, jump[path])), jump[jump]
    return path[path >= 0][::-1]


def _lasting(path: Path, finish: int) -> Path:
    kept = np.diff(path.start_ns, append=finish) > 0
    return Path(*(column[kept] for column in path))


def _innermost(events: Columns, path: Path, finish: int, on_host: Mask) -> Path:
    """Cuts the stretches `on_host` wherever the innermost event of their thread changes."""
    parts = [tuple(column[~on_host] for column in path)]
    ends, threads = np.append(path.start_ns, finish)[1:], events["track_id"][path.id]
    for thread in np.unique(threads[on_host]):
        mine = np.flatnonzero(on_host & (threads == thread))
        times, ids, _ = _tour(events, thread)
        first = np.searchsorted(times, path.start_ns[mine], "right") - 1
        counts = np.searchsorted(times, ends[mine]) - first
        rows = np.arange(counts.sum()) + (first - np.cumsum(counts) + counts).repeat(counts)
        starts = np.maximum(times[rows], path.start_ns[mine].repeat(counts))
        parts.append((starts, ids[rows], np.full(len(rows), -1)))
    merged = Path(*map(np.concatenate, zip(*parts, strict=True)))
    order = np.argsort(merged.start_ns, kind="stable")
    return Path(*(column[order] for column in merged))


def _tour(events: Columns, thread: int) -> Path:
    """A thread's innermost event at every time: each event as it starts, and its parent as it ends."""
    own = slice(*np.searchsorted(events["track_id"], np.array([thread, thread + 1], np.int32)))
    ids = events["id"][own]
    opens = 2 * np.arange(len(ids)) - events["depth"][own] + 1
    closes = opens + 2 * (events["last_descendant_id"][own] - ids) + 1
    times, inner = np.full(2 * len(ids) + 1, -FOREVER), np.full(2 * len(ids) + 1, -1)
    times[opens], inner[opens] = events["start_ns"][own], ids
    times[closes] = np.where(events["unfinished"][own], FOREVER, events["end_ns"][own])
    inner[closes] = events["parent_id"][own]
    # Where spans overlap without nesting, the later one takes over.
    times = np.minimum.accumulate(times[::-1])[::-1]
    return _lasting(Path(times, inner, np.full(len(times), -1)), FOREVER)


def _causes(events: Columns, launches: Mask) -> Ids:
    rules = {
        Cause.communication: events["is_communication"],
        Cause.transfer: events["is_transfer"],
        Cause.kernel: events["is_work"],
        Cause.data_loading: waits.beneath(events, events["is_data_loading"]),
        Cause.sync: events["is_blocking"],
        Cause.launch: launches,
    }
    return np.select(list(rules.values()), list(rules), Cause.host)


def _table(columns: Ids, start_ns: Times, finish: int, work_start: Times, work_end: Times) -> pa.RecordBatch:
    """Joins neighbours that differ in nothing."""
    changes = (np.diff(columns, prepend=-2) != 0).any(axis=0)
    (step, event, cause, owner), start_ns = columns[:, changes].astype(np.int64), start_ns[changes]
    edges = np.append(start_ns, finish)
    idle = np.diff(edges - _covered(edges, work_start, work_end))
    return arrays.batch(
        step=arrays.optional(step),
        event_id=arrays.optional(event),
        start_ns=start_ns,
        end_ns=edges[1:],
        owner_id=arrays.optional(owner),
        gpu_idle_ns=(idle, np.full(len(idle), len(work_start) > 0)),
    ).append_column("cause", arrays.words(cause, [member.name for member in Cause]))


def _covered(times: Times, start: Times, end: Times) -> Times:
    """For each time, how much of what precedes it the intervals cover."""
    order = np.argsort(start, kind="stable")
    start, reach = np.append(0, start[order]), np.maximum.accumulate(np.append(0, end[order]))
    before = np.append(0, np.cumsum(np.minimum(reach[:-1], start[1:]) - start[:-1]))
    last = np.searchsorted(start, times, "right") - 1
    covered: Times = before[last] + np.minimum(reach[last], times) - start[last]
    return covered
