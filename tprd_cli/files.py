"""Writing files so that a reader sees the old content or the new, never a part."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from secrets import token_hex
from typing import BinaryIO

from tprd_cli.errors import InputError


@contextmanager
def atomic_writer(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` once the block ends without an error."""
    destination = Path(path).resolve()
    draft = _draft(destination.parent)
    try:
        if destination.exists() and not destination.is_file():
            raise InputError(f"Cannot write {path}: it is not a regular file.")
        with draft.open("xb") as file:
            if destination.exists():
                draft.chmod(destination.stat().st_mode)
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(destination)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror or error}.") from error
    finally:
        if draft.exists():
            draft.unlink()


def try_writing(folder: Path) -> None:
    """Raises OSError if no file can be made there. On Windows, `tempfile` would retry for ever."""
    draft = _draft(folder)
    draft.touch(exist_ok=False)
    draft.unlink()


def _draft(folder: Path) -> Path:
    return folder / f".tprd-{token_hex(6)}.part"


def write_text(path: str | os.PathLike[str], text: str) -> None:
    with atomic_writer(path) as file:
        file.write(text.encode())
