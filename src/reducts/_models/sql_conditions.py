"""Conditions and values as SQL, such that a database decides each row as `predict` does.

A predicate may be NULL where its condition fails, since it is only ever used after WHEN.
"""

import datetime
import math
from decimal import Decimal
from typing import Any, TypeAlias

import numpy as np
from sqlglot import Dialect, exp
from sqlglot.dialects import SQLite

from .._backend.host import is_duration, is_time, seconds
from .._table.columns import Value, spelt
from .._table.new_rows.known import KnownColumn
from .._table.new_rows.reader import as_number
from .matching import gap_passes_condition, passes
from .rule import Condition

Sql: TypeAlias = Any
"""An expression of sqlglot, whose base class differs between its versions."""
_COMPARISONS = {"=": exp.EQ, "!=": exp.NEQ, "<=": exp.LTE, ">": exp.GT, ">=": exp.GTE}
ALIAS = "t"
"""The name by which the query refers to the table."""
_GAP_WORDS = ["", "?"]


def predicate(known: KnownColumn, condition: Condition, gaps_pass: bool, dialect: Dialect) -> Sql:
    """Return a condition as SQL. `gaps_pass` is as for `matcher_of`."""
    column = _column(known)
    gap_passes = gap_passes_condition(known, condition, gaps_pass)
    if known.is_measured:
        test = _of_measurement(known, condition, dialect)
    else:
        test = _of_levels(known, condition, gap_passes, dialect)
    if test is True:
        return exp.Literal.number(1).eq(1) if gap_passes else column.is_(exp.Null()).not_()
    if test is False:
        return column.is_(exp.Null()) if gap_passes else exp.Literal.number(1).eq(0)
    return exp.Paren(this=exp.or_(test, column.is_(exp.Null()))) if gap_passes else test


def _column(known: KnownColumn) -> Sql:
    """Without its table, SQLite would take the name of an absent column for text, in silence."""
    return exp.column(known.name, ALIAS, quoted=True)


def _of_levels(
    known: KnownColumn, condition: Condition, gap_passes: bool, dialect: Dialect
) -> Sql | bool:
    """List the levels that pass or, if an unseen one would pass, those that fail.

    True means that every value passes, and False that none does.
    """
    levels = known.column.values()
    verdicts = {level: passes(known, condition, as_number(known, level)) for level in levels}
    if levels and all(isinstance(level, str) for level in levels):
        verdicts = dict.fromkeys(_GAP_WORDS, gap_passes) | verdicts
    unseen_passes = gap_passes if known.column.kind == "ordered" else passes(known, condition, -1)
    if not (listed := [level for level, verdict in verdicts.items() if verdict != unseen_passes]):
        return unseen_passes
    test = _column(known).isin(*(literal(it, dialect) for it in listed))
    return exp.Not(this=test) if unseen_passes else test


def _of_measurement(known: KnownColumn, condition: Condition, dialect: Dialect) -> Sql | bool:
    if not condition.limits:
        return condition.operator == "known"
    operators = (">", "<=") if condition.operator == "within" else (condition.operator,)
    pairs = zip(operators, condition.limits, strict=True)
    return exp.and_(*(_comparison(known, operator, limit, dialect) for operator, limit in pairs))


def _comparison(known: KnownColumn, operator: str, limit: Any, dialect: Dialect) -> Sql:
    column: Sql = _column(known)
    if known.is_time and isinstance(limit, float):
        # Cuts that the user gave for times are in seconds.
        since = datetime.timedelta(seconds=limit)
        limit = (
            since if is_duration(known.column.levels[0]) else datetime.datetime(1970, 1, 1) + since
        )
    elif known.is_float32 and operator in ("<=", ">", ">="):
        # A limit of 0.1 is meant to equal float32's 0.1 too.
        limit = (min if operator == ">=" else max)(limit, float(np.float32(limit)))
    value = literal(limit, dialect)
    if known.is_time and isinstance(dialect, SQLite) and not is_duration(limit):
        # SQLite keeps times as text, in several forms.
        column, value = (
            exp.Anonymous(this="JULIANDAY", expressions=[it]) for it in (column, value)
        )
    return _COMPARISONS[operator](this=column, expression=value)


def literal(value: Value, dialect: Dialect) -> Sql:
    """Return a value as SQL. An object that SQL has no type for becomes its text."""
    if isinstance(value, float):
        if math.isinf(value):
            return exp.Literal.number(f"{math.copysign(1.7976931348623157e308, value)!r}")
        # A long decimal would be rounded on its way to a float.
        return exp.Literal.number(
            repr(value) + "e0" * (len(repr(value)) > 15 and "e" not in repr(value))
        )
    if isinstance(value, Decimal):
        return exp.Literal.number(str(value))
    if is_time(value):
        return _time(value, dialect)
    return exp.convert(value if isinstance(value, int | bytes) else spelt(value))


def _time(value: Any, dialect: Dialect) -> Sql:
    if is_duration(value):
        if isinstance(dialect, SQLite):
            raise ValueError("SQLite has no durations: train on a column of seconds instead")
        return exp.Interval(
            this=exp.Literal.string(f"{seconds(value):.6f}"), unit=exp.var("SECOND")
        )
    text = exp.Literal.string(str(value).replace("T", " "))
    if isinstance(dialect, SQLite):
        return text
    if isinstance(value, datetime.datetime | np.datetime64):
        return exp.cast(text, "TIMESTAMPTZ" if getattr(value, "tzinfo", None) else "TIMESTAMP")
    return exp.cast(text, "DATE" if isinstance(value, datetime.date) else "TIME")
