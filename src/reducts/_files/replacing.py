"""Writing a file atomically, so that a failure never leaves half of one."""

import shutil
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO


def check_destination(destination: Path, inputs: Iterable[Path], endings: tuple[str, ...]) -> None:
    """Raise if the output is an input, has a wrong ending, or lies in no existing folder.

    Checking first saves a long search from being wasted.
    """
    destination = destination.expanduser()
    if destination.exists() and any(
        it.exists() and destination.samefile(it) for it in map(Path.expanduser, inputs)
    ):
        raise ValueError(f"the output {destination} is the input file: choose another name")
    if not destination.name.lower().endswith(endings):
        raise ValueError(f"the output's name must end in one of {', '.join(endings)}")
    if not destination.parent.is_dir():
        raise ValueError(f"the output's folder {destination.parent} does not exist")


def write_whole(destination: Path, content: bytes) -> None:
    with drafted(destination) as file:
        file.write(content)


@contextmanager
def drafted(destination: Path) -> Iterator[BinaryIO]:
    """Open a temporary file that replaces the destination if the block ends without an error.

    A file that is replaced keeps its permissions, and a symbolic link keeps its target.
    """
    destination = destination.expanduser().resolve()
    if not destination.parent.is_dir():
        raise FileNotFoundError(f"the folder {destination.parent} does not exist")
    # The draft lies beside the destination. On Windows, a file from a temporary folder would keep
    # that folder's owner-only rights.
    draft = destination.with_name(f".reducts-{uuid.uuid4().hex}")
    try:
        with draft.open("xb") as file:
            # The permissions are set before any content is written, since it may be private.
            if destination.exists():
                shutil.copymode(destination, draft)
            yield file
        draft.replace(destination)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def drafted_folder(destination: Path) -> Iterator[Path]:
    """Make a temporary folder that becomes the destination if the block ends without an error."""
    destination = destination.expanduser().resolve()
    if destination.exists() and (not destination.is_dir() or any(destination.iterdir())):
        raise ValueError(f"the output {destination} exists and is no empty folder: name a new one")
    if not destination.parent.is_dir():
        raise ValueError(f"the output's folder {destination.parent} does not exist")
    (draft := destination.with_name(f".reducts-{uuid.uuid4().hex}")).mkdir()
    try:
        yield draft
        if destination.exists():
            shutil.copymode(destination, draft)
            destination.rmdir()
        draft.rename(destination)
    finally:
        shutil.rmtree(draft, ignore_errors=True)
