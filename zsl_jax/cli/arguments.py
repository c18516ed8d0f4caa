"""The command line's grammar."""

import argparse
import contextlib
import functools
import os
from collections.abc import Callable
from typing import Any

from zsl_jax.cli import commands
from zsl_jax.data.photos.embedding import DEFAULT_BACKBONE
from zsl_jax.data.tables.kinds import KINDS
from zsl_jax.formats import RELEASE

_DATA = "a data folder, or glyphs"
_MODEL = "a file that fit, calibrate or update wrote"
_LABELS = "a table of id and class, with (none) for no class. By default the data's own labels"
_SAMPLES = "a .npy file or a table of features, a photo or a folder of photos"
_SPLIT = (
    "for a release: paper, proposed, att_splits.mat or a list of unseen classes. For xlsa17 files: "
    "another file of splits, or att_splits.mat:att to choose its table"
)
_CLASSES = "a table of other candidates. A closed world takes its rows marked unseen, if any are"
_TABLE = "a class table to use instead of the data's own"
_MOVED = "where the model's backbone now is, if its folder has moved"
_PHOTOS = "where the data's photos now are, if their folder has moved"


class _Columns(argparse.Action):
    """Gathers each NAME=KIND into a dict."""

    def __call__(self, parser: Any, namespace: Any, value: Any, option: Any = None) -> None:
        name, equals, kind = value.rpartition("=")
        if not equals:
            parser.error(
                f"--column takes NAME=KIND, such as --column=code=categories, not {value!r}"
            )
        namespace.columns = {**(namespace.columns or {}), name: kind.strip().lower()}


class _Grid(argparse.Action):
    """Gathers each SETTING=A,B,C into a dict."""

    def __call__(self, parser: Any, namespace: Any, value: Any, option: Any = None) -> None:
        name, equals, values = value.partition("=")
        if not (equals and values.strip(", ")):
            parser.error(f"--grid takes SETTING=A,B, such as shrinkage=0.1,0.3, not {value!r}")
        axis = [_literal(each.strip()) for each in values.split(",") if each.strip()]
        namespace.grid = {**(namespace.grid or {}), name.strip(): axis}


def _literal(text: str) -> object:
    for kind in (int, float):
        with contextlib.suppress(ValueError):
            return kind(text)
    return {"true": True, "false": False}.get(text.lower(), text)


def parser() -> argparse.ArgumentParser:
    """Parses to a `command`, and to the arguments to call it with."""
    root = argparse.ArgumentParser(
        prog="zsl-jax", description="Zero-shot classification and search by attributes."
    )
    root.add_argument("--version", action="version", version=f"zsl-jax {RELEASE}")
    subparsers = root.add_subparsers(required=True, metavar="COMMAND")

    def command(function: Callable[..., None], **positionals: str) -> Callable[..., Any]:
        summary = function.__doc__
        sub = subparsers.add_parser(function.__name__, help=summary, description=summary)
        sub.set_defaults(command=function)
        for name, meaning in positionals.items():
            sub.add_argument(name, metavar=name.upper(), help=meaning)
        if "model" in positionals:
            sub.add_argument("--backbone", metavar="FOLDER", help=_MOVED)
        # Shells leave the tilde of --out=~/file alone.
        return functools.partial(sub.add_argument, type=os.path.expanduser)

    def table_options(option: Callable[..., Any]) -> None:
        option("--classes", metavar="TABLE", help=_TABLE)
        option(
            "--column",
            dest="columns",
            action=_Columns,
            type=str,
            metavar="NAME=KIND",
            help=f"read this column as one of: {', '.join(KINDS)}. May be repeated",
        )

    option = command(commands.inspect, data=f"{_DATA}; a class table; or a model")
    table_options(option)
    option("--split", help=_SPLIT)

    option = command(commands.convert, data=_DATA)
    table_options(option)
    option("--split", help=_SPLIT)
    option("--photos", metavar="DIR", help=_PHOTOS)
    option("--join", metavar="DATA2", help="put its features of the same samples beside DATA's")
    option("--to", required=True, choices=("tables", "xlsa17"), help="the layout to write")
    option("--out", required=True, metavar="DIR", help="a new or empty folder")

    option = command(commands.embed, photos="a folder with a folder of photos for each class")
    table_options(option)
    option("--out", required=True, metavar="DATA", help="a new or empty folder")
    option(
        "--backbone",
        default=DEFAULT_BACKBONE,
        metavar="HUB_NAME_OR_FOLDER",
        help="a Hugging Face image model, or two as A,B (default: %(default)s)",
    )

    option = command(commands.fit, data=f"{_DATA}; or with --backbone, a class table")
    table_options(option)
    option("--split", help=_SPLIT)
    option("--out", required=True, metavar="MODEL", help="the file to write")
    option(
        "--method",
        default="prototypes",
        metavar="NAME",
        help="default: %(default)s. auto lets the folds choose",
    )
    option(
        "--grid",
        action=_Grid,
        type=str,
        metavar="SETTING=A,B",
        help="the values to try for one of the method's settings. May be repeated",
    )
    option(
        "--use",
        default="attributes",
        metavar="SOURCES",
        help="what a class is known by: any of attributes,names,descriptions (default: attributes)",
    )
    option("--subject", default="", help="what kind of thing the classes are, such as bird")
    option(
        "--encoder",
        metavar="HUB_NAME_OR_FOLDER",
        help="a sentence encoder. By default the backbone's text tower, or else all-MiniLM-L6-v2",
    )
    option("--backbone", help="one with a text tower, for a model of names without any samples")

    option(
        "--world",
        default="closed",
        choices=("closed", "open"),
        help="closed (the default) takes every sample to be of an unseen class. Open chooses "
        "among all classes and none of these",
    )
    option(
        "--strangers",
        type=float,
        metavar="SHARE",
        help="the share of an open world's samples that is of no listed class (default: 0.2)",
    )
    option("--risk", default=0.1, type=float, help="the error rate to aim at (default: 0.1)")

    option = command(commands.calibrate, model=_MODEL, data=f"data (its test samples), {_SAMPLES}")
    option("--labels", metavar="CSV", help=_LABELS)
    option(
        "--coverage",
        default=0.9,
        type=float,
        help="how often an open world's shortlist is to hold the truth (default: %(default)s)",
    )
    option("--risk", required=True, type=float, help="the error rate to certify: 0.1 for 10%%")
    option("--confidence", default=0.95, type=float, help="how surely (default: %(default)s)")
    option("--classes", metavar="TABLE", help=_CLASSES)
    option("--out", required=True, metavar="MODEL2", help="the file to write")

    option = command(commands.update, model=_MODEL, input=f"data (all its samples), {_SAMPLES}")
    option("--labels", metavar="CSV", help=_LABELS)
    option(
        "--new",
        action="append",
        default=[],
        type=str,
        metavar="NAME",
        help="make this class from its samples alone. May be repeated",
    )
    option("--classes", metavar="TABLE", help=_CLASSES)
    option("--out", required=True, metavar="MODEL2", help="the file to write")

    option = command(commands.predict, model=_MODEL, input=f"data (its test samples), {_SAMPLES}")
    option("--classes", metavar="TABLE", help=_CLASSES)
    option("--out", metavar="CSV|XLSX", help="the table to write: a workbook if it ends in .xlsx")
    option("--html", metavar="FILE", help="write a page in which to review the answers")
    option("--examples", metavar="DIR", help="for that page, a folder of photos for each class")

    option = command(commands.index, model=_MODEL, gallery=f"data (all its samples), {_SAMPLES}")
    option("--out", required=True, metavar="INDEX", help="a new folder, or an index to add to")

    option = command(
        commands.search,
        model=_MODEL,
        gallery=f"an index, data (all its samples), {_SAMPLES}",
        query='everyday words, such as "red crown, no long bill"',
    )
    option("--top", default=20, type=int, metavar="N", help="how many (default: %(default)s)")
    option("--out", metavar="CSV|XLSX", help="also write each hit's id and score")
    option("--html", metavar="FILE", help="also write a contact sheet")
    option("--photos", metavar="DIR", help=_PHOTOS)
    return root
