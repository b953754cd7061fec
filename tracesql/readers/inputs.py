"""A file's content as a stream of chunks, whether it is plain, gzip or zstd."""

import re
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing
from functools import cached_property, partial
from pathlib import Path
from typing import BinaryIO

import xxhash
from isal import isal_zlib

from tracesql.readers import limits
from tracesql.reporter import Advance

CHUNK_BYTES = 1 << 18
_GZIP = b"\x1f\x8b"
_ZSTD = re.compile(rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18")  # or a skippable frame, as pzstd writes
_ZSTD_READ_BYTES = 2048


class _DamagedError(Exception):
    pass


class Input:
    """A file that can be read any number of times. A damaged stream yields what precedes the damage."""

    def __init__(self, path: Path, advance: Advance = lambda _: None) -> None:
        self.path = path
        self.size = path.stat().st_size
        self.damage: str | None = None
        self._digest: str | None = None
        self._advance = advance
        self._furthest = 0

    def chunks(self) -> Generator[bytes, None, None]:
        digest, total = xxhash.xxh3_128(), 0
        with self.path.open("rb") as file:
            try:
                for chunk in _decompressor(file.peek(4))(file):
                    total += len(chunk)
                    limits.check_size(total, self.size)
                    digest.update(chunk)
                    self._reach(file.tell())
                    yield chunk
            except _DamagedError as error:
                self.damage = str(error)
        self._digest = digest.hexdigest()

    @cached_property
    def head(self) -> bytes:
        """The start of the content, by which its format is recognised."""
        with closing(self.chunks()) as chunks:
            return take(chunks, CHUNK_BYTES)

    @property
    def digest(self) -> str:
        """A hash of the content, so the same for a file and its compressed copy."""
        if self._digest is None:
            for _ in self.chunks():
                pass
        return str(self._digest)

    def _reach(self, position: int) -> None:
        if position > self._furthest:
            self._advance(position - self._furthest)
            self._furthest = position


def take(chunks: Iterable[bytes], size: int) -> bytes:
    """Whole chunks, until they hold `size` bytes or run out."""
    taken = bytearray()
    for chunk in chunks:
        taken += chunk
        if len(taken) >= size:
            break
    return bytes(taken)


def _decompressor(magic: bytes) -> Callable[[BinaryIO], Iterator[bytes]]:
    return _gunzip if magic.startswith(_GZIP) else _unzstd if _ZSTD.match(magic) else _plain


def _plain(file: BinaryIO) -> Iterator[bytes]:
    return iter(partial(file.read, CHUNK_BYTES), b"")


def _gunzip(file: BinaryIO) -> Iterator[bytes]:
    # Not gzip.open(), which on a cut-off file raises without handing over the last bytes that it inflated.
    packed = file.read(CHUNK_BYTES + len(_GZIP))
    while packed.startswith(_GZIP):
        member = isal_zlib.decompressobj(wbits=31)
        while not member.eof:
            packed = packed or file.read(CHUNK_BYTES // 4 + 1)
            try:
                chunk = member.decompress(packed, CHUNK_BYTES)
            except isal_zlib.error as error:  # type: ignore[misc]
                raise _DamagedError("its gzip data is corrupt") from error
            if chunk:
                yield chunk
            elif not packed and not member.eof:
                raise _DamagedError("its gzip data is cut off")
            packed = member.unconsumed_tail
        packed = member.unused_data + file.read(len(_GZIP))


def _unzstd(file: BinaryIO) -> Iterator[bytes]:
    import zstandard

    # 2 GiB is the largest window that `zstd --long` writes.
    decompressor = zstandard.ZstdDecompressor(max_window_size=1 << 31)
    # Not stream_reader(), to which a cut-off frame looks whole. Small reads bound what a call expands to.
    packed, chunk, damage = b"", bytearray(), None
    while not damage and (packed := packed or file.read(_ZSTD_READ_BYTES)):
        frame = decompressor.decompressobj()
        while not frame.eof and not damage:
            try:
                chunk += frame.decompress(packed)
            except zstandard.ZstdError:
                damage = "its zstd data is corrupt"
            if len(chunk) >= CHUNK_BYTES:
                yield bytes(chunk)
                chunk.clear()
            packed = frame.unused_data if frame.eof else file.read(_ZSTD_READ_BYTES)
            if not packed and not frame.eof:
                damage = damage or "its zstd data is cut off"
    if chunk:
        yield bytes(chunk)
    if damage:
        raise _DamagedError(damage)
