"""Converts traces on a Dask cluster's workers, which read the sources and write the Parquet themselves."""

import logging
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any

import duckdb
import xxhash

from tracesql.errors import TracesqlError
from tracesql.export.conversion import Converter, Job, Settings, Survey
from tracesql.export.ledger import Staged
from tracesql.reporter import Advance, Reporter
from tracesql.store.sources import Source

_CONNECT_S = 10
_QUIET_S = 3  # with no result, after which we ask what the cluster is doing
_RETRIES = 2  # of a task that raises, which a fault of the trace does not make it do
_UNPAUSED_SHARE = 0.8  # of a worker's memory limit: Dask pauses it there, and kills it at 95%
_LEAST_BYTES = 500 * 10**6  # that `engine.connect` accepts

_turns: dict[int, threading.Semaphore] = {}  # in a worker, by how many may convert at once


@dataclass(frozen=True)
class _Task:
    name: str
    work: Callable[[Converter], object]
    worker: str | None = None  # the one to prefer


class Cluster:
    """A task that loses its worker is run again by Dask, and only the attempt that returns is committed."""

    def __init__(self, address: str, settings: Settings, reporter: Reporter) -> None:
        try:
            from distributed import Client
        except ImportError:
            raise TracesqlError("--scheduler needs Dask", "install tracesql with its extra [dask]") from None
        try:
            self._client = Client(address, timeout=_CONNECT_S, set_as_default=False)
        except (OSError, ValueError) as error:
            raise TracesqlError(f"no Dask scheduler answers at {address}: {error}") from None
        self._address, self._settings, self._reporter = address, settings, reporter
        self._readers: dict[Source, str] = {}  # the worker whose cache has each source
        self._waiting = False

    @property
    def threads(self) -> int:
        with _failing(self._address):
            return self._count_threads() or 1

    def survey(self, sources: Sequence[Source]) -> list[Survey]:
        tasks = [_Task(source.shown, partial(_survey, _portable(source))) for source in sources]
        surveys = []
        for source, result in zip(sources, self._run(tasks, lambda _: None), strict=True):
            if isinstance(result, TracesqlError):
                surveys.append(Survey(failures=[result]))
            else:
                surveys.append(result[0])
                self._readers[source] = result[1]
        return surveys

    def stage(self, jobs: Sequence[Job], advance: Advance) -> list[Staged | TracesqlError]:
        tasks = [
            _Task(
                job.trace.path,
                partial(_stage, replace(job, source=_portable(job.source))),
                self._readers[job.source],
            )
            for job in jobs
        ]
        return self._run(tasks, advance)

    def close(self) -> None:
        # A client that is trying to reach a lost scheduler logs a traceback as it closes.
        log = logging.getLogger("distributed.client")
        disabled, log.disabled = log.disabled, True
        try:
            self._client.close()
        finally:
            log.disabled = disabled

    def _run(self, tasks: Sequence[_Task], advance: Advance) -> list[Any]:
        results = self._gather(tasks, advance)
        killed = [n for n in range(len(tasks)) if n not in results]
        # Dask counts a death against every task that the worker was given, begun or not, so one trace can
        # bring others down with it. Alone, each answers for itself.
        for n in killed if len(killed) > 1 else ():
            if alone := self._gather([tasks[n]], advance):
                results[n] = alone[0]
        for n in killed:
            if n not in results:
                results[n] = TracesqlError(
                    f"{tasks[n].name} was not exported: each worker that took it died",
                    "give them more memory",
                )
                advance(1)
        return [results[n] for n in range(len(tasks))]

    def _gather(self, tasks: Sequence[_Task], advance: Advance) -> dict[int, Any]:
        """By position, leaving out the tasks that Dask gave up on because their workers died."""
        from distributed import KilledWorker

        done: SimpleQueue[Any] = SimpleQueue()
        pending: dict[Any, tuple[int, str | None]] = {}
        results = {}

        def submit(n: int, worker: str | None) -> None:
            future = self._client.submit(
                partial(_convert, tasks[n].work, self._settings, _code_digest()),
                pure=False,
                retries=_RETRIES,
                workers=worker,
                allow_other_workers=worker is not None,
            )
            pending[future] = n, worker
            future.add_done_callback(done.put)

        def free_stranded() -> None:
            # Once a task has found no worker at all, Dask waits for the one that it prefers, which may never
            # return, in spite of `allow_other_workers`.
            assigned = {key for keys in self._client.processing().values() for key in keys}
            for future, (n, worker) in list(pending.items()):
                if worker and future.key not in assigned and not future.done():
                    del pending[future]
                    future.release()
                    submit(n, None)

        with _failing(self._address):
            for n, task in enumerate(tasks):
                submit(n, task.worker)
        while pending:
            try:
                future = done.get(timeout=_QUIET_S)
            except Empty:
                with _failing(self._address):
                    self._count_threads()
                    free_stranded()
                continue
            if future not in pending:
                continue
            n, _ = pending.pop(future)
            with _failing(tasks[n].name):
                try:
                    results[n] = future.result()
                except KilledWorker:
                    continue
                finally:
                    future.release()  # or Dask would convert the trace again if its worker died later
            advance(1)
        return results

    def _count_threads(self) -> int:
        threads: int = sum(self._client.nthreads().values())
        if not threads and not self._waiting:
            self._reporter.inform(f"waiting for workers to join {self._address}")
        self._waiting = not threads
        return threads


@contextmanager
def _failing(name: str) -> Iterator[None]:
    try:
        yield
    except TracesqlError:
        raise
    except Exception as error:  # not the trace's doing, which the task would have returned
        raise TracesqlError(
            f"the cluster failed at {name}: {type(error).__name__}: {error}",
            "check that the scheduler and its workers are up and run this tracesql, and export again",
        ) from None


def _portable(source: Source) -> Source:
    return replace(source, path=source.path.absolute())


@cache
def _code_digest() -> str:
    """Of the files that have a say in the rows. Dask compares the versions of its own packages only."""
    package, digest = Path(__file__).parent.parent, xxhash.xxh3_64()
    for part in ("readers", "schema", "ingest", "store", "export"):
        for file in sorted((package / part).rglob("*")):
            if file.suffix in (".py", ".sql"):
                digest.update(file.read_bytes())
    return digest.hexdigest()


def _convert(work: Callable[[Converter], object], settings: Settings, code_digest: str) -> object:
    """Runs on a worker, whose threads share its memory."""
    from distributed import get_worker
    from distributed.system import MEMORY_LIMIT

    worker = get_worker()
    if code_digest != _code_digest():
        raise TracesqlError(
            f"the worker {worker.address} has another tracesql than this one",
            "install the same one everywhere, and start the workers again",
        )
    size = int((worker.memory_manager.memory_limit or MEMORY_LIMIT) * _UNPAUSED_SHARE)
    if settings.memory_limit:
        with duckdb.connect() as db:
            ((asked,),) = db.execute("select parse_formatted_bytes(?)", [settings.memory_limit]).fetchall()
        size = min(size, asked)
    size = max(size, _LEAST_BYTES)
    at_once = min(worker.state.nthreads, size // _LEAST_BYTES)
    with (
        _turns.setdefault(at_once, threading.Semaphore(at_once)),
        closing(Converter(replace(settings, memory_limit=f"{size // at_once}B"))) as converter,
    ):
        return work(converter)


def _survey(source: Source, converter: Converter) -> tuple[Survey, str]:
    from distributed import get_worker

    return converter.survey([source])[0], get_worker().address


def _stage(job: Job, converter: Converter) -> Staged | TracesqlError:
    return converter.stage([job], lambda _: None)[0]
