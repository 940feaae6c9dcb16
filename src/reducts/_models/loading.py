"""The public `load`, which opens saved rules or a saved scorecard."""

import os
from pathlib import Path

from .model import Model
from .rule_set import RuleSet
from .saving import model_from_json
from .scorecard import Scorecard


def load(path: str | os.PathLike[str]) -> RuleSet | Scorecard:
    """Open what `RuleSet.save` or `Scorecard.save` wrote. Nothing in the file is run.

    Parameters
    ----------
    path : str or path-like
        The JSON file. If it is damaged or was edited, a `ValueError` says what is wrong.

    Returns
    -------
    RuleSet or Scorecard
        The saved model. It holds no training rows.
    """
    content = Path(path).expanduser().read_bytes()
    try:
        model = model_from_json(content)
    except ValueError as error:
        raise ValueError(f"{os.fspath(path)} cannot be loaded: {error}") from None
    return RuleSet(model) if isinstance(model, Model) else Scorecard(model)
