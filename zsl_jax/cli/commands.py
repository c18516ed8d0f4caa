"""A function a command. Its docstring is its help. Only those that use a model import JAX."""

from pathlib import Path
from typing import Any

import zsl_jax
from zsl_jax import data as datasets
from zsl_jax.data.inspecting import format_dataset, format_table
from zsl_jax.data.tables.cells import OTHER_SHEETS, SUFFIXES
from zsl_jax.errors import InputError
from zsl_jax.files import check_unused
from zsl_jax.report.outputs import check_output


def inspect(data: str, split: str | None, **table: Any) -> None:
    """Show how a dataset or a class table is read, or what to expect of a model."""
    suffix = Path(data).suffix.lower()
    if Path(data).is_file() and suffix in SUFFIXES and Path(data).stem.lower() == "samples":
        raise InputError(f"{data}: a table of samples is read with its classes. Name its folder.")
    if Path(data).is_file() and suffix in (*SUFFIXES, *OTHER_SHEETS):
        print(format_table(datasets.read_classes(data, columns=table["columns"])))
    elif Path(data).is_file() and suffix not in (".npy", ".mat"):
        model = zsl_jax.Model.load(data)
        found = model.calibration
        print(model, *([found, *found.left_out] if found else []), sep="\n")
    else:
        print(format_dataset(datasets.load(data, split, **table)))


def convert(
    data: str, split: str | None, join: str | None, to: str, out: str, **table: Any
) -> None:
    """Write a dataset in another layout, or with a second backbone's features."""
    check_unused(out)
    dataset = datasets.load(data, split, **table)
    if join is not None:
        dataset = datasets.joined(dataset, datasets.load(join, split, classes=table["classes"]))
    datasets.save(dataset, out, to)
    print(*dataset.notes, f"Wrote {out}: {dataset}", sep="\n")


def embed(photos: str, out: str, backbone: str, **table: Any) -> None:
    """Turn photos into features. After an interruption, the same command resumes."""
    dataset = datasets.embed(photos, out, backbone, **table)
    print(*dataset.notes, f"Wrote {out}: {dataset}", sep="\n")


def fit(data: str, split: str | None, out: str, method: str, **options: Any) -> None:
    """Tune and fit a model on the seen classes, and say what to expect on new ones."""
    check_output(out, data, split, options["classes"])
    table = {name: options.pop(name) for name in ("classes", "columns")}
    if split is None:
        model = zsl_jax.fit(data, method, **table, **options)
    else:
        model = zsl_jax.fit(datasets.load(data, split, **table), method, **options)
    model.save(out)
    print(f"{model}\nWrote {out}")


def calibrate(
    model: str,
    data: str,
    labels: str | None,
    classes: str | None,
    out: str,
    backbone: str | None,
    **rates: float,
) -> None:
    """Certify a threshold on labelled samples, and show the risk for each class."""
    check_output(out, data, labels, classes)
    calibrated = _load(model, backbone).calibrate(data, labels=labels, classes=classes, **rates)
    calibrated.save(out)
    assert calibrated.certificate and calibrated.calibration
    outcome = "" if calibrated.certificate.certified else ", which accepts nothing"
    lines = [
        str(calibrated.calibration),
        str(calibrated.certificate),
        *calibrated.calibration.shortlists,
    ]
    print(*filter(None, lines), f"Wrote {out}{outcome}", sep="\n")


def update(
    model: str,
    input: str,
    labels: str | None,
    new: list[str],
    classes: str | None,
    out: str,
    backbone: str | None,
) -> None:
    """Teach an open-world model with a few labelled samples."""
    check_output(out, input, labels, classes)
    before = _load(model, backbone)
    after = before.update(input, labels, new=new, classes=classes)
    after.save(out)
    assert before.open_world and after.open_world
    print(f"{after.open_world.examples.changes_since(before.open_world.examples)}\nWrote {out}")


def predict(
    model: str,
    input: str,
    classes: str | None,
    backbone: str | None,
    examples: str | None,
    out: str | None,
    html: str | None,
) -> None:
    """Classify samples, and say which predictions to accept."""
    if not (out or html):
        raise InputError("Name a table to write with --out, a review page with --html, or both.")
    written = _checked_outputs(out, html, model, input, classes)
    if examples and not (html and Path(examples).is_dir()):
        raise InputError(f"{examples}: --examples takes a folder of photos, and goes with --html.")
    predictions = _load(model, backbone).predict(input, classes)
    _write_table(predictions, out)
    if html:
        predictions.write_html(html, examples)
    print(predictions, *written, sep="\n")


def index(model: str, gallery: str, out: str, backbone: str | None) -> None:
    """Embed a gallery once, for search. The same command adds what is new, or resumes."""
    print(f"Wrote {out}: {len(_load(model, backbone).index(gallery, out)):,} items")


def search(
    model: str,
    gallery: str,
    query: str,
    top: int,
    backbone: str | None,
    photos: str | None,
    out: str | None,
    html: str | None,
) -> None:
    """Find the samples that suit a description."""
    written = _checked_outputs(out, html, model, gallery)
    samples = gallery if photos is None else datasets.load(gallery, photos=photos)
    hits = _load(model, backbone).search(samples, query, top)
    _write_table(hits, out)
    if html:
        hits.write_html(html)
    print(hits, *written, sep="\n")


def _checked_outputs(out: str | None, html: str | None, *inputs: str | None) -> list[str]:
    """Refuses them before the work, and returns the lines that report them after it."""
    for path, other in ((out, html), (html, out)):
        if path:
            check_output(path, other, *inputs)
    return [f"Wrote {path}" for path in (out, html) if path]


def _write_table(result: Any, path: str | None) -> None:
    if path:
        write = result.write_xlsx if Path(path).suffix.lower() == ".xlsx" else result.write_csv
        write(path)


def _load(path: str, backbone: str | None) -> "zsl_jax.Model":
    model = zsl_jax.Model.load(path)
    return model if backbone is None else model.with_backbone(backbone)
