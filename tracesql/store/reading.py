"""Reads the trace in a file, or each trace in an archive, into a folder."""

from pathlib import Path

from tracesql.engine import Connection
from tracesql.errors import UnreadableError
from tracesql.ingest.load import load
from tracesql.readers import archives
from tracesql.readers.inputs import Input
from tracesql.reporter import Advance
from tracesql.store.manifest import Member, Refusal
from tracesql.store.sealed import SealedFolder
from tracesql.store.shelves import MemberShelf


def read_members(path: Path, folder: SealedFolder, db: Connection, advance: Advance) -> tuple[Member, ...]:
    members: list[Member] = []

    def add(name: str, source: Input | UnreadableError) -> None:
        shelf = MemberShelf(len(members), 0, [folder], folder.put)
        try:
            if isinstance(source, UnreadableError):
                raise source
            with db.cursor() as cursor:
                facts = load(source, name or path.name, cursor, shelf, folder.path)
            members.append(Member(name, facts, shelf.record_files))
        except UnreadableError as error:
            members.append(Member(name, refusal=Refusal.of(error)))
        finally:
            for leftover in folder.path.glob("records-*"):
                leftover.unlink()

    file = Input(path, advance)
    try:
        for name, source in (
            archives.members(file, folder.path / "member") if archives.is_archive(file) else [("", file)]
        ):
            add(name, source)
    except UnreadableError as error:
        add("", error)
    return tuple(members)
