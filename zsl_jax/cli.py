"""The `zsl-jax` command. A function's docstring is its help. Only work on a model imports JAX."""

import contextlib
import gc
import os
import sys
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, Literal

from cyclopts import App, CycloptsError, Parameter

from zsl_jax.data import joint
from zsl_jax.data.file_kinds import MATRICES, TABLES
from zsl_jax.data.outputs import MODEL, check_output
from zsl_jax.errors import InputError, ZslWarning
from zsl_jax.files import cache_settings, check_unused
from zsl_jax.formats import RELEASE
from zsl_jax.io import datasets
from zsl_jax.io.photos import album_data, embedding
from zsl_jax.io.tables.cells import OTHER_SHEETS
from zsl_jax.io.tables.classes import read_beside
from zsl_jax.io.tables.kinds import COLUMN_KINDS
from zsl_jax.report import inspecting
from zsl_jax.report.overhearing import overheard

app = App(
    "zsl-jax",
    "Zero-shot classification and search by attributes.",
    version=f"zsl-jax {RELEASE}",
    default_parameter=Parameter(negative=(), json_list=False),
    help_format="plaintext",
    result_action="return_value",
    suppress_keyboard_interrupt=False,
)

_SAMPLES = "a file of features, a table or a folder of tables, a photo or a folder of photos"
_COLUMNS = f"NAME=KIND reads a column as one of: {', '.join(COLUMN_KINDS)}. May be repeated."
_SPLIT = (
    "For a release: paper, proposed, att_splits.mat or a list of unseen classes. For xlsa17 files: "
    "another file of splits, or att_splits.mat:att to choose its table."
)
_CLASSES = "A table of classes to add or edit. A closed world takes just its unseen ones."
_LABELS = "A table of id and class, with (none) for no class. By default the data's or folders'."

Text = str | None
Data = Annotated[str, Parameter(help="A data folder, or glyphs.")]
Model = Annotated[str, Parameter(help="A file that fit, calibrate, update or adapt wrote.")]
Tested = Annotated[str, Parameter(help=f"Data (its test samples), {_SAMPLES}.")]
Whole = Annotated[str, Parameter(help=f"Data (all its samples), {_SAMPLES}.")]
NewModel = Annotated[str, Parameter(help="The model file to write.")]
NewFolder = Annotated[str, Parameter(help="A new or empty folder.")]
NewTable = Annotated[Text, Parameter(help="The table to write: CSV, or a workbook for .xlsx.")]
Table = Annotated[Text, Parameter(help="A class table to use instead of the data's own.")]
Columns = Annotated[list[str] | None, Parameter(help=_COLUMNS)]
Split = Annotated[Text, Parameter(help=_SPLIT)]
Classes = Annotated[Text, Parameter(help=_CLASSES)]
Only = Annotated[Text, Parameter(help="A list of the classes to keep as candidates.")]
Events = Annotated[Text, Parameter(help="A table of id and event, such as a camera's trigger.")]
Boxes = Annotated[Text, Parameter(help="MegaDetector's output. Each animal in it is a sample.")]
Labels = Annotated[Text, Parameter(help=_LABELS)]
Moved = Annotated[Text, Parameter(help="Where the model's backbone is, if its folder has moved.")]
Examples = Annotated[
    Text, Parameter(help="A folder of photos for each class, to show on the page.")
]
Photos = Annotated[Text, Parameter(help="Where the data's photos are, if their folder has moved.")]


@app.command
def review(
    source: Annotated[
        str, Parameter(help="A class table, photos in a folder for each class, data, or a model.")
    ],
    inbox: Tested,
    /,
    *,
    out: str,
    labels: Text = None,
    risk: float | None = None,
    examples: Examples = None,
    classes: Classes = None,
    only: Only = None,
    events: Events = None,
    boxes: Boxes = None,
    column: Columns = None,
    backbone: Text = None,
) -> None:
    """Name an inbox's samples with the labels so far, and write a page that asks for the next.

    Args:
        out: The folder for model.zsl, answers.csv and review.html.
        labels: The file that the page saved, or any table of id and class. By default labels.csv
            in that folder, if it is there.
        risk: The error rate to aim at and to certify. By default the model's, or else 0.1.
        backbone: For photos or a class table, as for fit. For a model, where its backbone is, if
            its folder has moved.
    """
    from zsl_jax.model import rounds

    options: dict[str, Any] = {"classes": classes, "only": only, "events": events, "boxes": boxes}
    options |= {"examples": examples, "columns": _kinds(column), "backbone": backbone}
    print(rounds.review(source, inbox, out, labels=labels, risk=risk, **options))


@app.command
def inspect(
    data: str, /, *, classes: Table = None, column: Columns = None, split: Split = None
) -> None:
    """Show how a dataset or a class table is read, or what to expect of a model.

    Args:
        data: A data folder, glyphs, a class table or a model.
    """
    path, columns = Path(data).expanduser(), _kinds(column)
    suffix = path.suffix.lower()
    if (
        not path.is_file()
        or suffix in (*MATRICES, ".mat")
        or datasets.is_sample_table(path, classes)
    ):
        dataset = datasets.load(data, split, classes=classes, columns=columns)
        print(inspecting.format_dataset(dataset))
    elif suffix in (*TABLES, *OTHER_SHEETS):
        print(inspecting.format_table(*read_beside(data, columns, ())))
    else:
        found = (model := _load(data, None)).calibration
        print(model, *([found, *found.left_out] if found else []), sep="\n")


@app.command
def convert(
    data: Data,
    /,
    *,
    to: Literal["tables", "xlsa17"],
    out: NewFolder,
    join: Text = None,
    classes: Table = None,
    column: Columns = None,
    split: Split = None,
    photos: Photos = None,
) -> None:
    """Write a dataset in another layout, or with a second backbone's features.

    Args:
        to: The layout to write.
        join: Other data, whose features of the same samples go beside these.
    """
    check_unused(out)
    dataset = datasets.load(data, split, classes=classes, columns=_kinds(column), photos=photos)
    if join is not None:
        dataset = joint.joined(dataset, datasets.load(join, split, classes=classes))
    datasets.save(dataset, out, to)
    print(*dataset.notes, f"Wrote {out}: {dataset}", sep="\n")


@app.command
def embed(
    photos: str,
    /,
    *,
    out: NewFolder,
    backbone: str = embedding.DEFAULT_BACKBONE,
    frame: Literal["whole", "centre"] | None = None,
    boxes: Boxes = None,
    events: Events = None,
    classes: Table = None,
    column: Columns = None,
) -> None:
    """Turn photos into features. After an interruption, the same command resumes.

    Args:
        photos: A folder with a folder of photos for each class.
        backbone: A Hugging Face image model's name or folder, or two as A,B.
        frame: What the backbone sees: by default the whole photo, or else its makers' crop.
    """
    dataset = album_data.embed(
        photos,
        out,
        backbone,
        classes=classes,
        columns=_kinds(column),
        frame=frame,
        boxes=boxes,
        events=events,
    )
    print(*dataset.notes, f"Wrote {out}: {dataset}", sep="\n")


@app.command
def fit(
    data: Annotated[
        str, Parameter(help="Photos in a folder for each class, data, or a class table.")
    ],
    /,
    *,
    out: NewModel,
    labels: Text = None,
    world: Literal["open", "closed"] = "open",
    risk: float = 0.1,
    strangers: float | None = None,
    use: Text = None,
    subject: Text = None,
    encoder: Text = None,
    backbone: Text = None,
    broader: Text = None,
    events: Events = None,
    boxes: Boxes = None,
    window: int | None = None,
    method: Text = None,
    grid: list[str] | None = None,
    classes: Table = None,
    column: Columns = None,
    split: Split = None,
) -> None:
    """Fit a model on the seen classes, and say what to expect on new ones.

    Args:
        labels: A table of id and class for the data's samples or photos, in place of their own.
        world: An open world chooses among all classes and none of these. A closed one takes every
            sample to be of an unseen class.
        risk: The error rate to aim at.
        strangers: The share of an open world's samples that is of no listed class; by default 0.2.
        use: What a class is known by: any of attributes,names,descriptions. By default all that
            the table has and the backbone can read.
        subject: What kind of thing the classes are, such as bird.
        encoder: A sentence encoder. By default the backbone's text tower, or all-MiniLM-L6-v2.
        backbone: For photos, as for embed: facebook/dinov2-small is quicker, but reads no names.
            A class table alone needs one that has a text tower.
        broader: A column of the class table, such as family, to name where the class is refused.
        window: How many rows of an event make a sample of sensors' readings; 1 for single rows. By
            default the folds choose.
        method: By default auto for sensors, and otherwise prototypes. Others need a closed world.
        grid: SETTING=A,B gives the values to try for one of the method's settings. May be repeated.
    """
    check_output(out, MODEL)
    from zsl_jax.model import fitting

    table: dict[str, Any] = {"classes": classes, "columns": _kinds(column)}
    source, table = (data, table) if split is None else (datasets.load(data, split, **table), {})
    axes = {name: _values(text) for name, text in _pairs(grid, "--grid=shrinkage=0.1,0.3").items()}
    options = {"world": world, "risk": risk, "strangers": strangers, "grid": axes, **table}
    options |= {"use": use, "subject": subject or "", "encoder": encoder, "backbone": backbone}
    options |= {"window": window, "labels": labels}
    model = fitting.fit(source, method, broader=broader, events=events, boxes=boxes, **options)
    model.save(out)
    print(f"{model}\nWrote {out}")


@app.command
def calibrate(
    model: Model,
    data: Tested,
    /,
    *,
    risk: float,
    out: NewModel,
    labels: Labels = None,
    confidence: float = 0.95,
    coverage: float = 0.9,
    classes: Classes = None,
    only: Only = None,
    events: Events = None,
    boxes: Boxes = None,
    column: Columns = None,
    backbone: Moved = None,
) -> None:
    """Certify a threshold on labelled samples, and show the risk for each class.

    Args:
        risk: The error rate to certify: 0.1 for 10%.
        confidence: How surely.
        coverage: How often a shortlist is to hold the truth.
    """
    check_output(out, MODEL)
    rates = {"risk": risk, "confidence": confidence, "coverage": coverage}
    options = {"only": only, "events": events, "boxes": boxes, "columns": _kinds(column), **rates}
    sure = _load(model, backbone).calibrate(data, labels=labels, classes=classes, **options)
    sure.save(out)
    lines = [str(sure.calibration), str(sure.certificate), *sure.calibration.shortlists]
    outcome = "" if sure.certificate.certified else ", which accepts nothing"
    print(*filter(None, lines), f"Wrote {out}{outcome}", sep="\n")


@app.command
def update(
    model: Model,
    input: Annotated[Text, Parameter(help=f"Data (all its samples), {_SAMPLES}.")] = None,
    /,
    *,
    out: NewModel,
    labels: Labels = None,
    new: list[str] | None = None,
    forget: list[str] | None = None,
    classes: Classes = None,
    events: Events = None,
    boxes: Boxes = None,
    column: Columns = None,
    backbone: Moved = None,
) -> None:
    """Teach an open-world model with a few labelled samples, or take a lesson back.

    Args:
        new: The name of a class to make from its samples alone. May be repeated.
        forget: A lesson's number, as inspect lists it, or a taught class. May be repeated.
    """
    check_output(out, MODEL)
    if input is None and (labels or new or classes or not forget):
        raise InputError("Name the samples to learn from, or what to --forget.")
    after, lines = _load(model, backbone), []
    for what in forget or ():
        after = after.forget(what)
        lines.append(f"Forgot {what}. `zsl-jax inspect {out}` lists the lessons that remain.")
    if input is not None:
        options = {"classes": classes, "events": events, "boxes": boxes, "columns": _kinds(column)}
        before, after = after, after.update(input, labels, new=new or (), **options)
        ledger = after.judge.ledger
        lines.append(f"Learnt from {ledger.count_new(before.judge.ledger):,} new samples.")
        lines += ledger.lines()[len(before.judge.ledger.lines()) :]
    after.save(out)
    print(*lines, f"Wrote {out}", sep="\n")


@app.command
def adapt(
    model: Model,
    input: Tested,
    /,
    *,
    out: NewModel,
    events: Events = None,
    boxes: Boxes = None,
    column: Columns = None,
    backbone: Moved = None,
) -> None:
    """Learn from unlabelled samples where the classes lie, and group the strangers among them."""
    check_output(out, MODEL)
    before = _load(model, backbone)
    after = before.adapt(input, events=events, boxes=boxes, columns=_kinds(column))
    after.save(out)
    from zsl_jax.model.outlook import by_kind

    lines = [] if after is before else [*after.judge.inbox.lines(), *by_kind(after)]
    print(*lines, f"Wrote {out}", sep="\n")


@app.command
def predict(
    model: Model,
    input: Tested,
    /,
    *,
    out: Text = None,
    html: Text = None,
    examples: Examples = None,
    risk: float | None = None,
    classes: Classes = None,
    only: Only = None,
    events: Events = None,
    boxes: Boxes = None,
    column: Columns = None,
    backbone: Moved = None,
) -> None:
    """Classify samples, and say which predictions to accept.

    Args:
        out: The table to write: CSV, a workbook for .xlsx, or with --boxes those again for .json.
        html: The page to write, in which to review the answers.
        risk: Another error rate to aim at, which moves the estimated threshold.
    """
    if not (out or html):
        raise InputError("Name a table to write with --out, a review page with --html, or both.")
    if out and out.lower().endswith(".json") and not boxes:
        raise InputError(f"{out}: MegaDetector's format is written only with --boxes.")
    _check_outputs("predictions", out, html)
    if examples and not (html and Path(examples).expanduser().is_dir()):
        raise InputError(f"{examples}: --examples takes a folder of photos, and goes with --html.")
    options = {"classes": classes, "only": only, "events": events, "boxes": boxes}
    with overheard() as told:
        found = _load(model, backbone).predict(input, risk=risk, columns=_kinds(column), **options)
    command: dict[str, Any] = {"model": model, "input": input, "backbone": backbone, **options}
    command |= {"risk": risk, "column": column, "examples": examples}
    _report(found, out, html, examples, told, command)


@app.command
def index(
    model: Model, gallery: Whole, /, *, out: str, boxes: Boxes = None, backbone: Moved = None
) -> None:
    """Embed a gallery once, for search. The same command adds what is new, or resumes.

    Args:
        out: A new folder, or an index to add to.
    """
    print(f"Wrote {out}: {len(_load(model, backbone).index(gallery, out, boxes=boxes)):,} items")


@app.command
def search(
    model: Model,
    gallery: Whole,
    query: Annotated[str, Parameter(allow_leading_hyphen=True)],
    /,
    *,
    top: int = 20,
    out: NewTable = None,
    html: Text = None,
    boxes: Boxes = None,
    photos: Photos = None,
    backbone: Moved = None,
) -> None:
    """Find the samples that suit a description, in a gallery or in its index.

    Args:
        query: Everyday words, such as "red crown, no long bill".
        top: How many.
        html: The contact sheet to write.
    """
    _check_outputs("hits", out, html)
    samples = gallery if photos is None else datasets.load(gallery, photos=photos)
    _report(_load(model, backbone).search(samples, query, top, boxes=boxes), out, html)


def _load(path: str, backbone: Text) -> Any:
    from zsl_jax.model.model import Model

    model = Model.load(path)
    return model if backbone is None else model.with_backbone(backbone)


def _pairs(words: list[str] | None, example: str) -> dict[str, str]:
    pairs = [word.rpartition("=") for word in words or ()]
    if not all(name and value.strip(", ") for name, _, value in pairs):
        raise InputError(f"The option takes a name and a value, as in {example}.")
    return {name.strip(): value.strip() for name, _, value in pairs}


def _kinds(words: list[str] | None) -> dict[str, str]:
    return {name: kind.lower() for name, kind in _pairs(words, "--column=code=categories").items()}


def _values(text: str) -> list[object]:
    def value(word: str) -> object:
        for kind in (int, float):
            with contextlib.suppress(ValueError):
                return kind(word)
        return {"true": True, "false": False}.get(word.lower(), word)

    return [value(word.strip()) for word in text.split(",") if word.strip()]


def _check_outputs(name: str, out: Text, html: Text) -> None:
    if out and html and Path(out).resolve() == Path(html).resolve():
        raise InputError(f"{out}: is named for both the table and the page.")
    for path, form in ((out, "table"), (html, "page")):
        if path:
            check_output(path, f"{form} of {name}")


def _report(result: Any, out: Text, html: Text, *for_page: Any) -> None:
    if out:
        writer = {".xlsx": "write_xlsx", ".json": "write_json"}.get(Path(out).suffix.lower(), "")
        getattr(result, writer, result.write_csv)(out)
    if html:
        result.write_html(html, *for_page)
    print(result, *(f"Wrote {path}" for path in (out, html) if path), sep="\n")


def run(words: Sequence[str]) -> int:
    """Runs one command, and returns its exit status."""
    with warnings.catch_warnings(action="default", category=ZslWarning):
        warnings.showwarning = lambda message, *_, **__: _tell(f"Warning: {message}", 0)  # type: ignore[assignment]
        try:
            app(words, print_error=False, exit_on_error=False)
        except BrokenPipeError:
            raise
        except CycloptsError as error:
            return _tell(f"Error: {error}", 2)
        except (InputError, OSError, MemoryError) as error:
            return _tell(f"Error: {str(error) or 'out of memory.'}", 1)
        except KeyboardInterrupt:
            return _tell("Interrupted.", 130)
    return 0


def _tell(message: str, status: int) -> int:
    print(message, file=sys.stderr)
    return status


def main() -> None:
    """The program's entry, which alone may change settings of the process."""
    gc.set_threshold(50_000)  # Importing and tracing make many objects, and little garbage.
    os.environ.update(cache_settings())
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")  # The backbone needs room too.
    os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
    # The cache only saves time, so an unwritable or damaged one is no news.
    warnings.filterwarnings("ignore", "Error (reading|writing) persistent compilation cache")
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        status = run(sys.argv[1:])
        sys.stdout.flush()
    except BrokenPipeError:  # As after `| head`. Python flushes once more as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        status = 1
    gc.freeze()  # Collecting all that JAX has made would only delay the exit.
    sys.exit(status)


if __name__ == "__main__":
    main()
