"""Writing a file whole or not at all."""

import shutil
import tempfile
from collections.abc import Iterable
from pathlib import Path


def check_destination(destination: Path, inputs: Iterable[Path], endings: tuple[str, ...]) -> None:
    """Refuse early, before a long search is wasted."""
    destination = destination.expanduser()
    if destination.exists() and any(destination.samefile(path.expanduser()) for path in inputs):
        raise ValueError(f"the output {destination} is the input file: choose another name")
    if not destination.name.lower().endswith(endings):
        raise ValueError(f"the output's name must end in one of {', '.join(endings)}")
    if not destination.parent.is_dir():
        raise ValueError(f"the output's folder {destination.parent} does not exist")


def write_whole(destination: Path, content: bytes) -> None:
    """A file that is replaced keeps its mode, and a link its target."""
    destination = destination.expanduser().resolve()
    if not destination.parent.is_dir():
        raise FileNotFoundError(f"the folder {destination.parent} does not exist")
    with tempfile.TemporaryDirectory(dir=destination.parent, prefix=".reducts-") as folder:
        draft = Path(folder, "draft")
        draft.write_bytes(content)
        if destination.exists():
            shutil.copymode(destination, draft)
        draft.replace(destination)
