"""DuckDB connections that download nothing, leave nothing in the working directory, and keep to limits."""

import os
from pathlib import Path

import duckdb

from tracesql.errors import UsageError

Connection = duckdb.DuckDBPyConnection
Relation = duckdb.DuckDBPyRelation

# Of a limit on the process, Python and its libraries take this much. DuckDB keeps to its own limit only
# roughly, and a session has two instances of it, so each gets half of the rest.
_INTERPRETER_BYTES = 200 * 10**6
_LEAST_BYTES = 400 * 10**6
_BYTES_PER_THREAD = 200 * 10**6


def connect(spill_folder: Path, memory_limit: str | None = None) -> Connection:
    """`memory_limit` is for the whole process, such as `2GB`.

    By default it is DuckDB's own, which is 80% of the machine's or the container's memory.
    """
    connection = duckdb.connect(
        config={
            "autoinstall_known_extensions": False,
            "temp_directory": str(spill_folder),
            # Parquet files are local, so a second copy in DuckDB's memory would only raise the peak.
            "enable_external_file_cache": False,
            "python_enable_replacements": False,
        }
    )
    limit, threads = allowance(connection)
    limit = _bytes(connection, memory_limit) if memory_limit else max(limit, _LEAST_BYTES)
    share = (limit - _INTERPRETER_BYTES) // 2
    threads = max(1, min(threads, cores(), share // _BYTES_PER_THREAD))
    return quiet(connection.execute(f"set memory_limit = '{share}B'; set threads = {threads}"))


def cores() -> int:
    """Those that the process may run on, as Slurm or `taskset` set them. DuckDB heeds only a CPU quota."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def allowance(connection: Connection) -> tuple[int, int]:
    """The bytes and threads that DuckDB may use."""
    ((size, threads),) = connection.execute(
        "select parse_formatted_bytes(current_setting('memory_limit')), current_setting('threads')"
    ).fetchall()
    return size, threads


def limit_allowing(size: int) -> int:
    """The `memory_limit` under which DuckDB may use this many bytes. DuckDB reports sizes up to 10% low."""
    return _INTERPRETER_BYTES + 22 * size // 10


def _bytes(connection: Connection, size: str) -> int:
    try:
        ((count,),) = connection.execute("select parse_formatted_bytes(?)", [size]).fetchall()
    except duckdb.Error:
        raise UsageError(f"{size!r} is not a size", "write it as 800MB or 2GB") from None
    if count < _LEAST_BYTES:
        raise UsageError(f"a memory limit of {size} is too low", f"allow {_LEAST_BYTES // 10**6}MB or more")
    return int(count)


def quiet(connection: Connection) -> Connection:
    """Turns off DuckDB's own progress bar, which would go to stdout."""
    return connection.execute("set enable_progress_bar = false")
