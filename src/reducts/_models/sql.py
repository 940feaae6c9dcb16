"""Writing a model as one SQL query. Dialects and quoting are left to sqlglot."""

import math
from collections.abc import Iterable, Sequence
from functools import cache

from sqlglot import Dialect, Generator, exp

from .._backend.base import Array, fetch
from .._table.columns import spelt
from .card_model import DOUBLING, CardModel
from .model import Model
from .rule import Condition
from .sql_conditions import ALIAS, Sql, literal, predicate


def query(model: Model | CardModel, table: str, dialect: str | None) -> str:
    """Return a SELECT of every column of `table`, the prediction and the probabilities."""
    if not isinstance(table, str) or not all(parts := table.split(".")) or len(parts) > 3:
        raise ValueError(f"table must be a name such as 'visits' or 'clinic.visits', not {table!r}")
    writer = _Writer(model, Dialect.get_or_raise(dialect))
    if isinstance(model, CardModel):
        prediction, probabilities = writer.of_card(model)
    else:
        write = writer.by_vote if model.method in ("lem2", "local") else writer.by_case
        prediction, probabilities = write(model)
    names = ["prediction", *(f"probability_{spelt(value)}" for value in model.schema.classes)]
    named = zip([prediction, *probabilities], _apart(names, model.schema.header.names), strict=True)
    catalog, schema, name = [None, None, *parts][-3:]
    source = exp.table_(
        str(name), schema, catalog, quoted=True, alias=exp.to_identifier(ALIAS, quoted=True)
    )
    columns = (exp.alias_(it, name, quoted=True, copy=False) for it, name in named)
    return (
        exp.Select(expressions=[exp.Star(), *columns])
        .from_(source, copy=False)
        .sql(dialect, pretty=True)
    )


def _apart(names: Iterable[str], taken: Iterable[str]) -> list[str]:
    """Lengthen names until they differ from those taken and from each other, in any case."""
    found, seen = [], {name.casefold() for name in taken}
    for name in names:
        while name.casefold() in seen:
            name += "_new"
        seen.add(name.casefold())
        found.append(name)
    return found


def _case(branches: Iterable[tuple[Sql, Sql]], otherwise: Sql, subject: Sql | None = None) -> Sql:
    ifs = [exp.If(this=when, true=then) for when, then in branches]
    return exp.Case(this=subject, ifs=ifs, default=otherwise) if ifs else otherwise


def _sum(terms: Sequence[Sql]) -> Sql:
    """Add up in halves, since databases limit how deep an expression may nest."""
    if len(terms) > 64:
        terms = [_sum(terms[: len(terms) // 2]), _sum(terms[len(terms) // 2 :])]
    total = terms[0]
    for term in terms[1:]:
        total = exp.Add(this=total, expression=term)
    return exp.Paren(this=total)


def _verbatim(text: str) -> Sql:
    """Wrap finished SQL, such that a line break in a name is not indented with the rest."""
    return exp.Var(this=text.replace("\n", Generator.SENTINEL_LINE_BREAK))


def _float(number: float) -> Sql:
    """A literal with an exponent, which every database takes for a float and not a decimal."""
    text = repr(float(number))
    return exp.Literal.number(text if "e" in text else text + "e0")


class _Writer:
    """Builds the expressions of one model in one dialect."""

    def __init__(self, model: Model | CardModel, dialect: Dialect) -> None:
        self.dialect, self.classes = dialect, model.schema.classes
        columns = {known.name: known for known in model.schema.columns.values()}
        gaps_pass = isinstance(model, Model) and model.method == "domlem"
        self._text = cache(
            lambda it: predicate(columns[it.column], it, gaps_pass, dialect).sql(dialect)
        )

    def holds(self, conditions: Sequence[Condition]) -> Sql:
        # Repeated parts are kept as text, which spares writing them out many times over.
        return _verbatim(" AND ".join(map(self._text, conditions)) or "1 = 1")

    def fixed(self, expression: Sql) -> Sql:
        return _verbatim(expression.sql(self.dialect))

    def label(self, label: int) -> Sql:
        return literal(self.classes[label], self.dialect)

    def of_card(self, model: CardModel) -> tuple[Sql, list[Sql]]:
        parts = [[_float(base)] for base in model.bases]
        for term, card in zip(model.terms, model.cards, strict=True):
            stairs = reversed(list(enumerate(term.stairs, 1)))
            branches = (
                (self.holds(it), exp.Literal.number(f"{term.points * times:.15g}"))
                for times, it in stairs
            )
            parts[card].append(_case(branches, exp.Literal.number(0)))
        totals = list(map(_sum, parts))
        if not self.classes:
            return totals[0], []
        totals = list(map(self.fixed, totals))

        def chance(total: Sql, sign: int) -> Sql:
            odds = exp.Pow(this=_float(2), expression=total / (-sign * DOUBLING))
            return self.fixed(_float(1) / (odds + 1))

        if len(totals) == len(self.classes):
            return self._by_scores([chance(total, 1) for total in totals], model.class_weights)
        (label,), weights = model.labels, model.class_weights
        even = DOUBLING * math.log2(weights[1 - label] / weights[label])
        # On a tie the first class wins.
        wins = totals[0] > _float(even) if label else totals[0] >= _float(even)
        prediction = _case([(wins, self.label(label))], self.label(1 - label))
        return prediction, [chance(totals[0], 1 if at == label else -1) for at in range(2)]

    def by_case(self, model: Model) -> tuple[Sql, list[Sql]]:
        """Look up the class and the probabilities by the first rule, or by the pair of bounds."""
        if model.method == "covering":
            scores, labels = model.scores, [*fetch(model.labels), model.otherwise]

            def pick(values: list[Sql]) -> Sql:
                premises = (self.holds(rule.conditions) for rule in model.rules)
                return _case(zip(premises, values, strict=False), values[-1])
        else:
            (scores, best), bounds = model.within_bounds, self.fixed(self._bounds(model))
            labels = fetch(best)

            def pick(values: list[Sql]) -> Sql:
                return _case(
                    zip(map(exp.Literal.number, range(len(values))), values, strict=True),
                    exp.Null(),
                    bounds.copy(),
                )

        shares: Array = scores / scores.sum(1, keepdims=True)
        return pick(list(map(self.label, labels))), [pick(list(map(_float, it))) for it in shares.T]

    def _bounds(self, model: Model) -> Sql:
        """The case of a row, as `deciding.bounds` numbers it."""
        classes = len(self.classes)
        labelled = list(zip(fetch(model.labels), model.rules, strict=True))

        def bound(relation: str, otherwise: int) -> Sql:
            own = sorted(
                (it for it in labelled if it[1].relation == relation),
                key=lambda it: it[0],
                reverse=relation == ">=",
            )
            return _case(
                ((self.holds(rule.conditions), exp.Literal.number(label)) for label, rule in own),
                exp.Literal.number(otherwise),
            )

        return bound(">=", 0) * classes + bound("<=", classes - 1)

    def by_vote(self, model: Model) -> tuple[Sql, list[Sql]]:
        """Do what `deciding.by_vote` does."""
        ballot, zero = model.ballot, exp.Literal.number(0)

        def votes(conditions: Sequence[Condition], number: float) -> Sql:
            return _case([(self.holds(conditions), _float(number))], zero.copy())

        full = [[zero.copy()] for _ in self.classes]
        partial = [[zero.copy()] for _ in self.classes]
        for rule, label in zip(model.rules, fetch(model.labels), strict=True):
            full[label].append(votes(rule.conditions, rule.support * len(rule.conditions)))
            partial[label] += [votes([condition], rule.support) for condition in rule.conditions]
        sums = [self.fixed(_sum(own)) for own in full]
        others = map(_sum, partial) if ballot.unmatched is None else map(_float, ballot.unmatched)
        is_matched = self.fixed(_sum([it.copy() for it in sums]) > 0)
        scores = [
            self.fixed(exp.Paren(this=_case([(is_matched.copy(), own)], other) + _float(prior)))
            for own, other, prior in zip(sums, others, ballot.prior, strict=True)
        ]
        return self._by_scores(scores, model.class_weights)

    def _by_scores(self, scores: list[Sql], weights: list[float]) -> tuple[Sql, list[Sql]]:
        """Name the class of the highest weighted score, and scale the scores to add up to 1."""
        priced = [
            exp.Paren(this=score.copy()) * _float(weight)
            for score, weight in zip(scores, weights, strict=True)
        ]
        total = self.fixed(_sum([score.copy() for score in scores]))
        shares = [
            exp.Div(this=exp.Paren(this=score.copy()), expression=total.copy()) for score in scores
        ]
        if len(scores) == 1:
            return self.label(0), list(shares)
        highest = exp.Greatest(
            this=priced[0].copy(), expressions=[it.copy() for it in priced[1:]], ignore_nulls=True
        )
        return _case(
            zip(priced[:-1], map(self.label, range(len(priced))), strict=False),
            self.label(len(priced) - 1),
            highest,
        ), list(shares)
