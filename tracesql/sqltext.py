"""SQL as text: files with a header of `-- key: value` lines, and quoting where DuckDB binds no parameters."""

import glob
import re
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import NamedTuple, Self

_HEADER = re.compile(r"(?:\s*--.*\n)*")
_FIELD = re.compile(r"^-- ([a-z]+): (.*(?:\n--  +.*)*)", re.MULTILINE)
_SOURCE = re.compile(r"\b(?:from|join)\s+(\w+)")
_CONTINUATION = re.compile(r"\n-- +")


class SqlFile(NamedTuple):
    """A statement and its header. A header value continues on lines that are indented after the `--`."""

    path: Path
    fields: tuple[tuple[str, str], ...]
    body: str

    @classmethod
    def read(cls, path: Path) -> Self:
        text = path.read_text(encoding="utf-8-sig")
        body = _HEADER.sub("", text, count=1)
        fields = _FIELD.findall(text.removesuffix(body))
        return cls(path, tuple((k, _CONTINUATION.sub(" ", v).strip()) for k, v in fields), body.strip())

    @property
    def name(self) -> str:
        return self.path.stem

    def every(self, key: str) -> list[str]:
        return [value for field, value in self.fields if field == key]

    def get(self, key: str) -> str:
        return next(iter(self.every(key)), "")


@cache
def sql_beside(module_file: str, name: str) -> str:
    """The statement in NAME.sql, in the folder of the module whose `__file__` is given."""
    return SqlFile.read(Path(module_file).parent / f"{name}.sql").body


def names_read(sql: str) -> list[str]:
    """Each name that follows `from` or `join`."""
    return _SOURCE.findall(sql)


def literal(text: str | Path) -> str:
    return "'" + str(text).replace("'", "''").replace("\0", "' || chr(0) || '") + "'"


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def parquet_scan(paths: Iterable[Path]) -> str:
    """A table function that reads exactly these files, whatever their paths hold."""
    files = ", ".join(literal(glob.escape(str(path))) for path in paths)
    return f"read_parquet([{files}], hive_partitioning = false)"
