"""Writing a file whole or not at all."""

import shutil
import tempfile
from pathlib import Path


def write_whole(destination: Path, content: bytes) -> None:
    """A file that is replaced keeps its mode, and a link its target."""
    destination = destination.expanduser().resolve()
    with tempfile.TemporaryDirectory(dir=destination.parent, prefix=".reducts-") as folder:
        draft = Path(folder, "draft")
        draft.write_bytes(content)
        if destination.exists():
            shutil.copymode(destination, draft)
        draft.replace(destination)
