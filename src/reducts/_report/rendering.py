"""Filling the HTML templates. All text enters a page here, where it is escaped."""

import re
from functools import cache
from typing import TYPE_CHECKING

from .._table.columns import percent, plural
from .display import one_line

if TYPE_CHECKING:
    from jinja2 import Environment

_LETTER = "[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]"
_RIGHT_TO_LEFT = re.compile(f"{_LETTER}+( {_LETTER}+)*")
"""Words in a script such as Arabic or Hebrew."""


def rendered(template: str, **context: object) -> str:
    return _environment().get_template(template).render(context)


@cache
def _environment() -> "Environment":
    # Most programs never show HTML, so they need not wait for this import.
    import jinja2

    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=_as_text,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"percent": percent, "plural": plural}
    return environment


def _as_text(value: object) -> object:
    """Escape plain text. A mark keeps right-to-left words from turning the next figure round."""
    from markupsafe import Markup, escape

    if type(value) is not str:
        return value
    return Markup(_RIGHT_TO_LEFT.sub(r"\g<0>&lrm;", str(escape(one_line(value)))))
