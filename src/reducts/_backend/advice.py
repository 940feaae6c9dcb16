"""Spelling the options that messages recommend: as keywords in Python, and as flags in a shell."""

from collections.abc import Iterator
from contextlib import contextmanager

_as_flags = False
"""This is not a context variable, since helper threads raise errors too."""


@contextmanager
def advising_flags() -> Iterator[None]:
    """Spell all advice as command-line flags while the block runs."""
    global _as_flags
    _as_flags = True
    try:
        yield
    finally:
        _as_flags = False


def typed(option: str, value: bool | str | tuple[str, int] | None = None) -> str:
    """Return an option as the user would type it.

    A pair gives a number for one column, and None leaves the value to the user.
    """
    flag = option.replace("_", "-")
    if isinstance(value, bool):
        return f"--{'' if value else 'no-'}{flag}" if _as_flags else f"{option}={value}"
    if isinstance(value, tuple):
        column, number = value
        return (
            f"--{flag} {column!r}={number}" if _as_flags else f"{option}={{{column!r}: {number}}}"
        )
    if value is None:
        return f"--{flag}" if _as_flags else f"{option}="
    return f"--{flag} {value}" if _as_flags else f'{option}="{value}"'
