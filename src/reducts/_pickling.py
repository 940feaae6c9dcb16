"""Pickling results under their public names, so that moving a class never breaks a stored one."""

import copyreg
import importlib
from typing import Any, TypeVar

Class = TypeVar("Class", bound=type)


def _blank(name: str) -> object:
    """Return an empty instance of a public class, which pickle then fills."""
    return object.__new__(getattr(importlib.import_module("reducts"), name))


_blank.__module__ = "reducts"


def pickled_by_name(public: Class) -> Class:
    """Make the pickles of a class name it as ``reducts.Name``, whichever module defines it."""

    def reduced(instance: Any) -> tuple[Any, ...]:
        return _blank, (public.__name__,), instance.__getstate__()

    copyreg.pickle(public, reduced)
    return public
