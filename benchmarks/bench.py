"""The inputs and the jobs that the suites share."""

import gzip
import multiprocessing
import shutil
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path

from benchmarks.measure import Job, run

SHARED = Path(__file__).parent.parent.parent / "shared"
TOP_KERNELS = "select name, sum(dur_ns) from kernels group by 1 order by 2 desc limit 10"
_SEEDS = {"kernels": "ns_resolution", "stacks": "mi300_resnet_stacks", "nccl": "nccl_data", "old": "control"}


@dataclass
class Bench:
    folder: Path
    large_mb: int = 500
    peers: dict[str, Path] = field(default_factory=dict)

    def made(self, name: str, make: Callable[[Path], object]) -> Path:
        """An input, made once and kept."""
        path = self.folder / name
        if not path.exists():
            draft = self.folder / "draft" / name
            draft.parent.mkdir(parents=True, exist_ok=True)
            # In a process of its own: a job's peak memory starts from that of the process that runs it.
            maker = multiprocessing.get_context("fork").Process(target=make, args=(draft,))
            maker.start()
            maker.join()
            if maker.exitcode:
                raise SystemExit(f"could not make {name}")
            draft.rename(path)
        return path

    def trace(self, seed: str, megabytes: int | None = None) -> Path:
        """A real trace repeated end to end: `kernels`, `stacks`, `nccl` or `old`."""
        megabytes = megabytes or self.large_mb
        tile = [
            sys.executable,
            SHARED / "tools/tile_trace.py",
            SHARED / f"traces/kineto/{_SEEDS[seed]}.json.gz",
        ]
        return self.made(
            f"{seed}{megabytes}.json",
            lambda path: subprocess.run([*tile, str(megabytes), path], check=True, capture_output=True),
        )

    def gzipped(self, trace: Path) -> Path:
        def make(path: Path) -> None:
            with trace.open("rb") as plain, gzip.open(path, "wb", compresslevel=6) as packed:
                shutil.copyfileobj(plain, packed)

        return self.made(f"{trace.name}.gz", make)

    def many(self, count: int, megabytes: int = 10) -> Path:
        """A folder of traces that differ only in a header key."""

        def make(folder: Path) -> None:
            folder.mkdir()
            text = self.trace("nccl", megabytes).read_bytes()
            for n in range(count):
                (folder / f"run{n}.json").write_bytes(text.replace(b"{", b'{"copy": %d,' % n, 1))

        return self.made(f"{count}x{megabytes}", make)

    def cold(self, *arguments: object) -> Job:
        """A tracesql command with an empty cache."""
        cache = self.folder / "cold-cache"
        job = self._tracesql(arguments, cache)
        return replace(job, before=lambda: shutil.rmtree(cache, ignore_errors=True))

    def warm(self, *arguments: object) -> Job:
        """A tracesql command that has been run before."""
        job = self._tracesql(arguments, self.folder / "warm-cache")
        done: list[object] = []
        return replace(job, before=lambda: done or done.append(run(replace(job, exit_codes=(0, 1)))))

    @property
    def written(self) -> Path:
        """The folder for what jobs write."""
        return self.folder / "written"

    def afresh(self, job: Job) -> Job:
        """With nothing written yet, since `ingest` and `export` skip what they hold."""

        def empty() -> None:
            shutil.rmtree(self.written, ignore_errors=True)
            self.written.mkdir()

        return replace(job, before=lambda: (empty(), job.before(), empty()))

    def python(self, label: str, code: str, *arguments: object) -> Job:
        return Job(label, (sys.executable, "-c", code, *map(str, arguments)))

    def json_load(self, trace: Path) -> Job:
        return self.python("json.load", "import json, sys; json.load(open(sys.argv[1]))", trace)

    @property
    def duckdb_start(self) -> Job:
        return self.python("DuckDB's start", "import duckdb; duckdb.connect()")

    def _tracesql(self, arguments: tuple[object, ...], cache: Path) -> Job:
        argv = (str(Path(sys.executable).with_name("tracesql")), *map(str, arguments))
        return Job(f"tracesql {arguments[0]}", argv, env=(("TRACESQL_CACHE_DIR", str(cache)),))
