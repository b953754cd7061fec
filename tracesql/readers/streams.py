"""Lets SQL read Arrow batches while Python produces them."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import pyarrow as pa

from tracesql.engine import Connection


@contextmanager
def streaming(
    db: Connection, name: str, schema: pa.Schema, batches: Iterable[pa.RecordBatch]
) -> Iterator[None]:
    """Inside it, one statement can read the table `name`. What `batches` raises is raised on leaving."""
    failures: list[BaseException] = []

    def guarded() -> Iterator[pa.RecordBatch]:
        try:
            yield from batches
        except (Exception, KeyboardInterrupt) as error:  # DuckDB would turn it into text
            failures.append(error)

    # As a bare C stream, since for a pyarrow object DuckDB would import pyarrow.dataset.
    db.register(name, pa.RecordBatchReader.from_batches(schema, guarded()).__arrow_c_stream__())
    try:
        yield
    finally:
        db.unregister(name)
    if failures:
        raise failures[0]
