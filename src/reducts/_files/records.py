"""Reading the rows of the formats that declare their columns: ARFF, KEEL and ISF.

A row is *dense*, with a value for every column, or *sparse*, as in ``{0 x, 3 y}``, with pairs of an
index and a value. Either may end with its weight, as in ``{2.5}``. Every cell is stored as a float:
a number as itself, a word as its number in the attribute's dictionary, and a gap as NaN.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import accumulate

import numpy as np
import polars as pl

from .._backend.base import HOST, Array, Backend, slices
from .._table.columns import Column, Ranks, Recoding, Value, stack
from .._table.inputs import check_sparse_size
from .._table.levels import sort_levels
from .._table.numbers import rank_numbers
from .._table.source import Source, distinct_names
from .._table.text.figures import PLAIN_WHOLE
from .._table.text.reading import Reading
from .loaded import Loaded, whole_lines
from .numbers import plain_numbers

QUOTED = r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*\""""
"""Matches a string in single or double quotes, with backslash escapes."""
_WEIGHTED_ROW = (
    rf"""^(?<row>(?:{QUOTED}|[^'"%])*?(?:{QUOTED}|[^'"%,\s]))[\s,]*"""
    r"\{\s*(?<weight>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?)\s*\}\s*(?:%.*)?$"
)
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r"}


@dataclass(frozen=True)
class Attribute:
    """A declared column, with the dictionary of its words, which grows as rows are read."""

    name: str
    read: Callable[[str], Value] | None = None
    """Converts a word to its value. It is None for a numeric attribute."""
    levels: Sequence[str] = ()
    """The declared values, if the header lists them."""
    words: dict[str | None, int] = field(default_factory=dict)
    """The number of each word. Number 0 is the value of a cell that a sparse row leaves out."""

    def number(self, token: str) -> int:
        """The number of a token's word. A new word gets the next, unless levels were declared."""
        if not self.words:
            self.words.update({word: at for at, word in enumerate(self.levels or [None])})
        if (word := unquote(token)) not in self.words and self.levels:
            raise ValueError(f"{word!r} is not among the declared values of {self.name!r}")
        return self.words.setdefault(word, len(self.words))

    def values(self, numbers: Iterable[int]) -> list[Value]:
        """The values that these numbers stand for."""
        words: list[str | None] = [*(self.words or self.levels)] or [None]
        assert self.read is not None
        return [None if (word := words[at]) is None else self.read(word) for at in numbers]


def enumerated(name: str, levels: Sequence[str]) -> Attribute:
    """An attribute with declared levels. If all are whole numbers, they are read and ordered so."""
    are_numbers = all(re.fullmatch(PLAIN_WHOLE, level) for level in levels)
    return Attribute(name, int if are_numbers else str, list(dict.fromkeys(levels)))


def unquote(token: str) -> str:
    if not re.fullmatch(QUOTED, token):
        return token
    return re.sub(r"""\\(['"\\%ntr])""", lambda m: _ESCAPES.get(m[1], m[1]), token[1:-1])


def split(text: str) -> list[str]:
    """The items of a declared list, which are separated by commas or else by spaces."""
    bare = r"[^,\s](?:[^,]*[^,\s])?" if "," in re.sub(QUOTED, "", text) else r"\S+"
    return [unquote(token) for token in re.findall(f"{QUOTED}|{bare}", text)]


def read_records(text: str, start: int, stop: int, attributes: Sequence[Attribute]) -> Loaded:
    """Read the rows in ``text[start:stop]``. Sparse rows are expanded a few columns at a time."""
    names, width = distinct_names([attribute.name for attribute in attributes]), len(attributes)
    check_sparse_size(text.count("\n", start, stop), width)
    batches, weights = [], []
    for lines in _batches(text, start, stop):
        lines, own = _without_weights(lines)
        batches.append(_parse(lines, attributes))
        weights.append(own)
    if not (rows := sum(size for size, _ in batches)):
        raise ValueError("it declares attributes but has no rows")

    def numbers(positions: Sequence[int]) -> Array:
        """Some columns as a dense matrix of shape (rows, columns)."""
        block = np.zeros((rows, len(positions)), order="F")
        ends = accumulate(size for size, _ in batches)
        for end, (size, cells) in zip(ends, batches, strict=True):
            if isinstance(cells, np.ndarray):
                block[end - size : end] = cells[:, positions]
                continue
            row, column, value = cells
            limits = np.searchsorted(column, np.add(positions, [[0], [1]]))
            for slot in np.flatnonzero(limits[0] < limits[1]):
                part = slice(*limits[:, slot])
                block[end - size + row[part], slot] = value[part]
        return block

    def rank(on: Backend, positions: Sequence[int]) -> Ranks:
        def batch(some: Sequence[int]) -> Ranks:
            ranks = rank_numbers(on, numbers(some))
            return ranks.recoded(
                list(map(_word_recoding, (attributes[at] for at in some), ranks.columns))
            )

        parts = slices(len(positions), 4 * on.tile // rows)
        return stack(on, (batch(positions[part]) for part in parts), len(positions))

    def cells(wanted: Sequence[str]) -> pl.DataFrame:
        ranks = rank(HOST, [names.index(name) for name in wanted])
        return pl.DataFrame({name: ranks.cells(at) for at, name in enumerate(wanted)}, strict=False)

    texts = frozenset(it.name for it in attributes if it.read)
    categories = frozenset(it.name for it in attributes if it.levels)
    reading = Reading(verbatim=texts, categories=categories)
    sample_weight = None if all((own == 1).all() for own in weights) else np.concat(weights)
    return Loaded(Source(None, names, rows, rank), cells, reading, sample_weight=sample_weight)


def _word_recoding(attribute: Attribute, column: Column) -> Recoding | None:
    """The recoding of a column from the numbers of words to their values; None if it is numeric."""
    if attribute.read is None:
        return None
    return sort_levels(attribute.values(column.values()) + [None] * column.has_missing)


def _batches(text: str, start: int, stop: int) -> Iterator[pl.DataFrame]:
    """Yield frames of the lines that hold rows, as the columns "line" (its number) and "text"."""
    number = text.count("\n", 0, start) + 1
    for piece in whole_lines(text, start, stop):
        lines = pl.Series("text", [text[piece]]).str.split("\n")[0].str.strip_chars()
        rows = lines.to_frame("text").with_row_index("line", number)
        rows = rows.filter(~pl.col("text").str.contains("^(%|#|//|$)"))
        yield from [rows] if len(rows) else []
        number += len(lines) - 1


def _without_weights(lines: pl.DataFrame) -> tuple[pl.DataFrame, Array]:
    """Return the lines with their weights cut off, and those weights. The default weight is 1."""
    if not lines["text"].str.contains("{", literal=True).any():
        return lines, np.ones(len(lines))
    parts = lines["text"].str.extract_groups(_WEIGHTED_ROW).struct
    weights = parts.field("weight").cast(pl.Float64).fill_null(1)
    rows = parts.field("row").fill_null(lines["text"])
    return lines.with_columns(text=rows), weights.to_numpy()


def _parse(lines: pl.DataFrame, attributes: Sequence[Attribute]) -> tuple[int, Array]:
    """Parse a batch of lines into the number of rows and their cells.

    If all rows are dense, the cells are a matrix of shape (rows, attributes). Otherwise they are
    three vectors, sorted by column: each cell's row, column and number.
    """
    text, width = lines["text"], len(attributes)

    def refuse(flags: Array, why: str) -> None:
        if flags.any():
            raise ValueError(f"line {lines['line'][int(np.argmax(flags))]:,} {why}")

    if text.str.contains(r"""['"%{\s]""").any():
        # KEEL's levels may hold bare spaces, where Weka would see separators.
        has_spaces = any(" " in level for it in attributes for level in it.levels)
        bare = r"[^,\s{}%](?:[^,{}%]*[^,\s{}%])?" if has_spaces else r"[^,\s{}%]+"
        tokens = text.str.extract_all(rf"{QUOTED}|%.*|[{{}}]|[^,\s{{}}%]+")
        if has_spaces:
            whole = text.str.extract_all(rf"{QUOTED}|%.*|[{{}}]|{bare}")
            tokens = whole.zip_with(
                (whole.list.len() == width) & ~text.str.starts_with("{"), tokens
            )
        tokens = tokens.list.filter(~pl.element().str.starts_with("%"))
        has_brace = tokens.list.slice(1).list.contains("{").to_numpy()
        refuse(has_brace, "has a weight that is not one number from 0 up, at its end")
        tokens = tokens.list.filter(~pl.element().is_in(["{", "}"]))
    else:
        tokens = text.str.strip_suffix(",").str.split(",")
    sizes = tokens.list.len().to_numpy().astype(int)
    is_sparse = text.str.starts_with("{").to_numpy()
    refuse(np.where(is_sparse, sizes % 2, sizes != width), f"does not hold {width} values")
    flat = tokens.filter(pl.Series(sizes > 0)).explode()
    row = np.repeat(np.arange(len(sizes)), sizes)
    column = np.arange(len(flat)) - (np.cumsum(sizes) - sizes)[row]
    if not is_sparse.any():
        return len(sizes), _numbers(flat, column, attributes).reshape(-1, width)
    is_index = is_sparse[row] & (column % 2 == 0)
    column[np.roll(is_index, 1)] = flat.filter(is_index).cast(int, strict=False).fill_null(-1)
    flat, row, column = flat.filter(~is_index), row[~is_index], column[~is_index]
    refuse(np.bincount(row, (column < 0) | (column >= width)) > 0, "names no attribute's index")
    order = np.argsort(column, kind="stable")
    return len(sizes), (row[order], column[order], _numbers(flat, column, attributes)[order])


def _numbers(tokens: pl.Series, column: Array, attributes: Sequence[Attribute]) -> Array:
    """The float that stands for each token, where `column` gives each token's attribute."""
    is_word = np.array([attribute.read is not None for attribute in attributes])[column]
    is_known = ~tokens.is_in(["?", "<null>", ""]).to_numpy()
    numbers = plain_numbers(tokens.str.strip_chars("'\" "))
    # Words, and tokens that should be numbers but are not, go through Python, once for each
    # distinct token.
    slow = np.flatnonzero(is_known & (is_word | numbers.is_null().to_numpy()))
    cells = pl.DataFrame({"column": column[slow], "token": tokens.gather(slow)})
    distinct = cells.unique(maintain_order=True)
    found = pl.Series(
        [_number(attributes[at], token) for at, token in distinct.rows()], dtype=pl.Float64
    )
    cells = cells.join(distinct.with_columns(number=found), cells.columns, maintain_order="left")
    values = numbers.to_numpy(writable=True)
    values[slow] = cells["number"]
    return values


def _number(attribute: Attribute, token: str) -> float:
    if attribute.read:
        return attribute.number(token)
    raise ValueError(f"{attribute.name!r} is declared numeric, but holds {token!r}")
