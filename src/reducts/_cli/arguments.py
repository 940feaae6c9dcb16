"""The command line's grammar."""

import argparse
from typing import Any, NoReturn, get_args

from .._methods.catalogue import CATALOGUE, METHOD_OPTIONS, METHODS
from .._methods.measures import MEASURE_OPTIONS, MEASURES
from .._models.rule import RuleMethod
from .._search.options import Option
from .._version import __version__


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"reducts: error: {message}\n")


def parser() -> argparse.ArgumentParser:
    root = _Parser(prog="reducts", description="Find the columns that decide a table.")
    root.add_argument("--version", action="version", version=f"reducts {__version__}")
    commands = root.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, purpose: str) -> argparse.ArgumentParser:
        epilog = "COLUMNS are names, or positions from 0, separated by commas."
        sub = commands.add_parser(name, help=purpose, description=purpose, epilog=epilog)
        if name == "predict":
            sub.add_argument(
                "rules", help="a file that reducts rules or scorecard wrote with --save"
            )
        if name != "demo":
            _file_arguments(sub)
        if name not in ("demo", "predict"):
            _table_arguments(sub)
        if name != "describe":
            sub.add_argument("--backend", choices=["numpy", "cupy", "torch"])
            sub.add_argument("--device", help="such as cuda:0")
        if name not in ("demo", "describe", "predict", "report"):
            sub.add_argument("--json", action="store_true", help="print JSON instead of a report")
        if name in ("reduce", "core", "all", "verify"):
            sub.add_argument("--measure", choices=MEASURES, help="conflicts by default")
            if name != "all":
                for option in MEASURE_OPTIONS:
                    _flag(sub, option, [it for it in MEASURES if option in MEASURES[it].options])
            _columns(sub, "--exclude", "never choose these")
        if name in ("reduce", "all", "report"):
            _columns(sub, "--include", "always choose these")
        if name in ("rules", "report"):
            _rule_arguments(sub)
        return sub

    reduce = command("reduce", "choose the columns that predict new rows, or an exact reduct")
    implied = "auto by default, drsa with --conflicts"
    _option(reduce, "--method METHOD", f"{', '.join(METHODS)}; {implied}", choices=METHODS)
    _option(reduce, "--output FILE", "write the identifiers, the chosen columns and the decision")
    reduce.add_argument("--conflicts", action="store_true", help="also report the inversions")
    _option(reduce, "--weights COLUMN=WEIGHT,...", "for minimum", action="append")
    for option in METHOD_OPTIONS:
        if option.kind and option not in MEASURE_OPTIONS:
            _flag(reduce, option, [name for name, it in CATALOGUE.items() if option in it.options])
    rules = command("rules", "explain the decision as rules")
    scorecard = command("scorecard", "explain the decision as points that add up")
    _option(scorecard, "--max-conditions N", "the most conditions in all terms", type=int)
    for model in (rules, scorecard):
        _model_arguments(model)
    predict = command("predict", "score new rows with saved rules or a saved scorecard")
    _option(
        predict,
        "--output FILE",
        "the rows with class and probabilities, for a folder a new folder; else printed",
    )
    unknown = "score even a column whose words are mostly not training's"
    predict.add_argument("--allow-unknown", action="store_true", help=unknown)
    report = command("report", "write the columns, the models and how well they do as a web page")
    _option(report, "--output FILE", "the HTML file", required=True)
    _columns(report, "--exclude", "never choose these")
    report.add_argument("--max-attributes", type=int, metavar="N")
    for priced in (rules, scorecard, report):
        _option(priced, "--class-weight CLASS=PRICE,...", 'the prices of errors, or "balanced"')
    command("describe", "show how a table is understood")
    command("core", "list the columns that every reduct holds")
    every = command("all", "list every reduct, one per line")
    every.add_argument("--max-size", type=int, metavar="N", help="only reducts of up to N columns")
    every.add_argument("--limit", type=int, metavar="N", help="stop after N reducts")
    verify = command("verify", "check a subset; the status is 1 if it is no reduct")
    _columns(verify, "--subset", "all by default")
    conflicts = command("conflicts", "report the inversions of an ordered table")
    conflicts.add_argument("--top", type=int, default=10, metavar="N", help="rows to list")
    _columns(conflicts, "--subset", "all by default")
    command("demo", "run the reducers on built-in tables")
    return root


def _model_arguments(command: argparse.ArgumentParser) -> None:
    _columns(command, "--subset", "use only these")
    command.add_argument("--select", action="store_true", help="use only what reduce chooses")
    _option(command, "--save FILE", "write the model as JSON, for predict")
    _option(command, "--sql TABLE", "print the model as a query on that table")
    command.add_argument("--dialect", help="for --sql, such as sqlite, duckdb or postgres")


def _rule_arguments(command: argparse.ArgumentParser) -> None:
    methods = get_args(RuleMethod)
    _option(
        command, "--method METHOD", f"{', '.join(methods)}; the first by default", choices=methods
    )
    _option(command, "--max-rules N", "the most rules", type=int)
    _option(command, "--max-length N", "the most conditions in a rule", type=int)
    _option(command, "--min-support N", "the fewest rows that a rule must get right", type=int)
    command.add_argument("--kind", choices=["certain", "possible"], help="for lem2 and local")
    command.add_argument("--threshold", type=float, help="for domlem; 0.01 by default")


def _table_arguments(command: argparse.ArgumentParser) -> None:
    table = command.add_argument_group("the table")
    _columns(table, "--target", "the decision, or several; the last column by default")
    table.add_argument("--no-target", action="store_true", help="tell all distinct rows apart")
    _columns(table, "--nominal", 'categories, or "all"')
    _columns(table, "--numeric", "measurements")
    _columns(table, "--ignore", "leave these out")
    _columns(table, "--cost", "less is better")
    _option(table, "--order COLUMN=WORST,...,BEST", "or a JSON file of such lists", action="append")
    ways = "mdlp, a number of bins, or cuts such as 0.5,2.5"
    _option(table, "--discretize [COLUMN=]HOW", ways, action="append")
    _option(table, "--counts COLUMN", "how many cases each row stands for")
    _option(table, "--sample-weight COLUMN", "the importance of each row")
    _option(table, "--groups COLUMN", "the person, firm or day that each row belongs to")
    table.add_argument("--drop-unlabelled", action="store_true", help="rows without a decision")


def _file_arguments(command: argparse.ArgumentParser) -> None:
    command.add_argument(
        "file",
        help="CSV, TSV, xlsx, Parquet, ARFF, KEEL, UCI .data, Orange or ISF; or a folder or a "
        "quoted pattern of Parquet files",
    )
    _option(command, "--scheduler ADDRESS", "a Dask cluster on which to read Parquet files")
    table = command.add_argument_group("the file")
    table.add_argument("--header", action=argparse.BooleanOptionalAction, help="if that is unclear")
    _option(table, "--decimal MARK", "if that is unclear", choices=[".", ","])
    table.add_argument("--encoding", help="if letters look wrong")
    _option(table, "--separator CHARACTER", "if that is unclear; \\t is a tab")
    table.add_argument("--dayfirst", action=argparse.BooleanOptionalAction, help="in 01/02/2024")
    table.add_argument("--sheet", help="if several hold a table")


def _flag(command: argparse.ArgumentParser, option: Option, takers: list[str]) -> None:
    """The flag for an option of some measures or methods, which its help names if they are few."""
    flag = "--" + option.name.replace("_", "-")
    purpose = option.purpose + (f"; for {', '.join(takers)}" if len(takers) < 5 else "")
    if option.kind is bool:
        command.add_argument(flag, action="store_true", default=None, help=purpose)
    else:
        command.add_argument(flag, type=option.kind or str, metavar="N", help=purpose)


def _columns(owner: argparse._ActionsContainer, flag: str, purpose: str) -> None:
    _option(owner, f"{flag} COLUMNS", purpose, action="append")


def _option(owner: argparse._ActionsContainer, usage: str, purpose: str, **more: Any) -> None:
    flag, value = usage.split()
    owner.add_argument(flag, metavar=value, help=purpose, **more)
