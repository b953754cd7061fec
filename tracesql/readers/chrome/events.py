"""Gets a file's events into records: in parallel where the JSON is valid, by salvage where it is not."""

import struct
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import duckdb
import pyarrow as pa

from tracesql.readers.chrome import text, times
from tracesql.readers.chrome.layout import Layout
from tracesql.readers.chrome.pieces import Cutter, Piece
from tracesql.readers.chrome.salvage import Salvage
from tracesql.readers.inputs import Input
from tracesql.readers.records import Records
from tracesql.readers.streams import streaming
from tracesql.sqltext import sql_beside

_PARSE = sql_beside(__file__, "parse")
_PIECES = pa.schema([("offset", pa.int64()), ("array", pa.string())])

# Kineto writes none of the format's rarer fields, and each field that is looked for slows the parse.
_KINETO_FIELDS = {"more_fields": "", "ref": "id", "args": "args"}
_ALL_FIELDS = {
    "more_fields": """, "id2": "JSON", "scope": "VARCHAR", "bp": "VARCHAR",
        "bind_id": "VARCHAR", "flow_in": "BOOLEAN", "flow_out": "BOOLEAN" """,
    "ref": """coalesce(
        case when flow_in and flow_out then 't' when flow_in then 'f' when flow_out then 's' end
            || ' bound ' || bind_id,
        concat(scope || ':') || coalesce(id, id2 ->> 'global', pid || ':' || (id2 ->> 'local')))""",
    "args": """if(ph = 'f' and bp is null, '{"binds": "next"}'::json, args)""",
}


class Outcome(NamedTuple):
    """The faults that were mended, and the salvage that met the end of the events."""

    faults: Counter[str]
    ending: Salvage


def parse(source: Input, layout: Layout, records: Records) -> Outcome:
    if times.suit_doubles(layout):
        try:
            return _parse(source, layout, times.doubles(), records)
        except duckdb.InvalidInputException as error:
            if times.TOO_WIDE not in str(error):
                raise
            records.clear()
    return _parse(source, layout, times.decimals(layout), records)


def _parse(source: Input, layout: Layout, timing: times.Times, records: Records) -> Outcome:
    fields = _KINETO_FIELDS if layout.is_kineto else _ALL_FIELDS
    select = _PARSE.format(times=timing, **fields)
    cutter = Cutter(text.chunks(source), layout)
    endings: list[Salvage] = []

    def first_pass() -> Iterator[Piece]:
        yield from cutter
        endings.append(Salvage(iter([bytes(cutter.tail)]), cutter.offsets[-1], layout))
        yield from endings[0].pieces(cutter.offsets[-1], parsed=())

    _add(first_pass(), select, records)
    failed = _failed_offsets(records)
    if not failed:
        return Outcome(endings[0].faults, endings[0])

    salvage = Salvage(text.chunks(source), 0, layout)
    parsed = set(cutter.offsets) - set(failed)
    sorted_parsed = sorted(parsed)
    salvaged: list[range] = []

    def second_pass() -> Iterator[Piece]:
        for start in failed:
            if start >= salvage.position and not salvage.ended:
                yield from salvage.pieces(start, parsed)
                salvaged.append(range(start, 2**62 if salvage.ended else salvage.position))

    first_file = records.files[0]
    _add(second_pass(), select, records)
    faults = salvage.faults if salvage.ended else salvage.faults + endings[0].faults
    faults["unreadable"] += len(_failed_offsets(records)) - len(failed)
    # Text inside an event, or after the array, can look like events and so have been parsed as a piece.
    if mistaken := [span for span in salvaged if _holds_any(span, sorted_parsed)]:
        records.discard(first_file, mistaken)
    return Outcome(faults, salvage if salvage.ended else endings[0])


def _holds_any(span: range, offsets: list[int]) -> bool:
    return bisect_left(offsets, span.start) < bisect_left(offsets, span.stop)


def _add(pieces: Iterable[Piece], select: str, records: Records) -> None:
    with streaming(records.db, "pieces", _PIECES, map(_batch, pieces)):
        records.add(select)


def _failed_offsets(records: Records) -> list[int]:
    rows = records.db.execute("select -1 - seq from records where seq < 0 order by 1")
    return [offset for (offset,) in rows.fetchall()]


def _batch(piece: Piece) -> pa.RecordBatch:
    # Built from buffers, which copies nothing. pa.array() would also import pandas where it is installed.
    offset = [None, pa.py_buffer(struct.pack("q", piece.offset))]
    array = [None, pa.py_buffer(struct.pack("ii", 0, len(piece.array))), pa.py_buffer(piece.array)]
    columns = [pa.Array.from_buffers(pa.int64(), 1, offset), pa.Array.from_buffers(pa.string(), 1, array)]
    return pa.RecordBatch.from_arrays(columns, schema=_PIECES)
