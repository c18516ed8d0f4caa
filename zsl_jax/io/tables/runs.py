"""A folder with a table of readings for each run, perhaps in a folder for each class."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from zsl_jax.data.class_table import Classes, ClassTable
from zsl_jax.data.dataset import Dataset
from zsl_jax.data.folders import find_runs, require_table
from zsl_jax.data.names import NOT_FOUND, folded, some
from zsl_jax.data.samples import Samples, column, event_column
from zsl_jax.data.taxa import label_positions
from zsl_jax.errors import InputError, suggestion, warn
from zsl_jax.io.labels import Labels
from zsl_jax.io.relabelling import labelled_to_train
from zsl_jax.io.tables.classes import gather_classes
from zsl_jax.io.tables.features import without_counters
from zsl_jax.io.tables.joining import marked_for_training, under_split
from zsl_jax.io.tables.kinds import Overrides
from zsl_jax.io.tables.layout import labels_in, without_gaps
from zsl_jax.io.tables.logs import sample_sheet
from zsl_jax.io.tables.samples import Wanted, read_rows
from zsl_jax.io.tables.sheet import CLASS, Problems, Sheet

_RUN_NUMBER = re.compile(r"[ _.-]+(?:run[ _-]?)?\(?\d+\)?$", re.IGNORECASE)
# Beside a folder that names the class, such a column would give the answer away.
_ANSWER = re.compile(r"(?:fault|label|target|anomaly) ?(?:id|no\.?|number|code|type)?")


def read(
    folder: Path, classes: Classes | None, overrides: Overrides, given: Labels | None = None
) -> Dataset:
    """Reads the runs with their classes: a table's own column, or else its folder or its name."""
    source = require_table(folder, "classes") if classes is None else classes
    class_file = source.resolve() if isinstance(source, Path) else None
    files = [file for file in find_runs(folder) if file.resolve() != class_file]
    if not files:
        raise InputError(f"{folder}: holds a class table, but no table of samples.")
    paths, problems = [file.relative_to(folder) for file in files], Problems()
    guesses = [(*own.parent.parts, own.stem, _RUN_NUMBER.sub("", own.stem)) for own in paths]
    if isinstance(source, ClassTable):
        table = source
    else:
        known = {own[-1] for own in guesses if not own[-1].isdecimal()}
        known.update(*(own.parent.parts[:2] for own in paths))
        table = gather_classes(source, problems, overrides, sorted(known))
    marked = marked_for_training([own.parent.parts for own in paths], table.class_names)
    runs, labels = [], []
    for index, file in enumerate(files):
        sheet = sample_sheet(file, (*CLASS, "id"), problems, overrides, has_readings=True)
        parts = guesses[index][marked is not None :]
        run, own = _labelled(sheet, parts, table, has_split=marked is None)
        runs.append(run if marked is None else run.replace(train=np.full(len(run), marked[index])))
        labels.append(own)
    problems.check()
    samples = _joined(runs, paths)
    classes = column([*table.class_names, ""])[rows := np.concatenate(labels)]
    samples = samples.replace(classes=classes, train=under_split(table, rows, samples.train))
    samples = without_counters(samples, overrides, problems)
    if given is not None:
        table, rows, train = labelled_to_train(samples, table, rows, given, overrides)
        samples = samples.replace(train=train)
    return without_gaps(folder, samples, table, rows, problems.notes)


def _labelled(
    sheet: Sheet, guesses: Sequence[str], table: ClassTable, has_split: bool
) -> tuple[Samples, np.ndarray]:
    """A run, and its rows of the class table. The `guesses` are its folders and then its name."""
    folders, names = guesses[:-2], table.class_names
    found = (label_positions([guess], names)[0] for guess in guesses)
    label = next((row for row in found if row != NOT_FOUND), NOT_FOUND)
    answers = [at for at, name in sheet.header.items() if _ANSWER.fullmatch(folded(name))]
    answers = [at for at in answers if at not in sheet.kinds]
    if (place := sheet.take(*CLASS)) is None and label == NOT_FOUND:
        place = sheet.find("class", names, answers)
    for at in answers:
        if name := sheet.header.pop(at, None):
            sheet.problems.notes.append(f"{name!r} may give the class away, so is not a feature.")
    run = read_rows(sheet, place, None, has_split)
    if place is not None:
        return run, labels_in(sheet, place, table, "the class table")
    if label == NOT_FOUND and folders:
        near = suggestion(folders[0], names)
        sheet.problems.add(f"{sheet.path}: the class table has no class {folders[0]!r}.{near}")
    return run, np.full(len(run), label)


def read_inbox(folder: Path, names: Wanted, overrides: Overrides) -> Samples:
    """Reads the runs for a model with these features. Labels and answers are passed over."""
    problems, runs, paths, others = Problems(), [], [], []
    keys = "id", *CLASS, *map(folded, names or ())
    for file in find_runs(folder):
        sheet = sample_sheet(file, keys, problems, overrides, has_readings=True)
        headers = set(map(folded, sheet.header.values()))
        if "predicted class" in headers or {"id", "class"} <= headers <= {"id", "class", "chosen"}:
            others.append(file.name)
            continue
        runs.append(read_rows(sheet, sheet.take(*CLASS), names, has_split=False))
        paths.append(file.relative_to(folder))
    problems.check()
    if not runs:
        raise InputError(f"{folder}: holds no table of readings, but only {some(others)}.")
    if others:
        warn(f"{folder}: passed over {some(others)}, which hold labels or answers.")
    samples = _joined(runs, paths)
    return samples.replace(train=np.zeros(len(samples), bool))


def _joined(runs: Sequence[Samples], paths: Sequence[Path]) -> Samples:
    """Each file is an event. A sensor that a run lacks is a missing reading."""
    names: dict[str, str] = {}
    for name in (name for run in runs for name in run.feature_names or ()):
        names.setdefault(folded(name), name)
    places = {key: place for place, key in enumerate(names)}
    widths = {run.features.shape[1] for run in runs}
    if not names and len(widths) > 1:
        raise InputError(f"The tables' vectors differ in length: {min(widths)} and {max(widths)}.")
    features = np.full((sum(map(len, runs)), len(names) or widths.pop()), np.nan)
    ids, events = list[str](), list[str]()
    for run, path in zip(runs, (path.as_posix() for path in paths), strict=True):
        own = [places[folded(name)] for name in run.feature_names or ()]
        features[len(ids) : len(ids) + len(run), own or slice(None)] = run.features
        ids += (f"{path}:{name}" for name in run.ids)
        events += (f"{path}:{name}" if name else path for name in run.listed("events", ""))

    def together(name: str, absent: object) -> list | None:
        if all(getattr(run, name) is None for run in runs):
            return None
        return [value for run in runs for value in run.listed(name, absent)]

    classes, train = together("classes", ""), together("train", False)
    times = [np.arange(len(run)) if run.times is None else run.times for run in runs]
    return Samples(
        features=features,
        ids=ids,
        classes=None if classes is None else column(classes),
        train=None if train is None else np.array(train),
        events=event_column(events),
        times=np.concatenate(times) if any(run.times is not None for run in runs) else None,
        feature_names=tuple(names.values()) or None,
    )
