"""Cuts the event array into pieces that can be parsed in parallel.

A cut is a guess: a place that looks like the gap between two events. A wrong guess leaves the piece before
it unbalanced, so that piece fails to parse and goes to `salvage`.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from tracesql.readers import limits
from tracesql.readers.chrome.layout import Layout

_NEAR_END = 1 << 11
_LINE_END = re.compile(rb"\}(?=[ \t\r]*\n\s*\{)")


class Piece(NamedTuple):
    """A JSON array of events, the first of which is at `offset` in the text."""

    offset: int
    array: bytes


class Cutter:
    """Yields every piece but the last, which holds the array's end and stays in `tail`."""

    def __init__(self, text: Iterator[bytes], layout: Layout) -> None:
        self.offsets = [layout.start]
        self.tail = bytearray()
        self._text = text
        self._lines = layout.container == "lines"
        self._gap = re.compile(rb"\}\s*%s\s*(?=%s)" % (b",?" if self._lines else b",", layout.event_start))

    def __iter__(self) -> Iterator[Piece]:
        to_skip, tail = self.offsets[0], self.tail
        for chunk in self._text:
            searched = max(0, len(tail) - _NEAR_END)
            tail += chunk[to_skip:]
            to_skip = max(0, to_skip - len(chunk))
            gap = self._gap.search(tail, max(0, len(tail) - _NEAR_END)) or self._gap.search(tail, searched)
            if (gap.start() if gap else len(tail)) > limits.EVENT_BYTES:
                raise limits.event_too_large()
            if gap:
                array = b"".join((b"[", memoryview(tail)[: gap.start() + 1], b"]"))
                yield Piece(self.offsets[-1], _LINE_END.sub(b"},", array) if self._lines else array)
                self.offsets.append(self.offsets[-1] + gap.end())
                del tail[: gap.end()]
