"""What a comparison reports: intervals, tables and figures."""

from pathlib import Path
from typing import Any

import numpy as np
from ml_collections import ConfigDict

from experiments.harness.bootstrap import interval, paired_bootstrap
from experiments.harness.classification import Evaluation, label
from experiments.harness.curves import CONFIDENCES
from experiments.harness.names import printed
from experiments.harness.plots.curves import draw_curves
from experiments.harness.plots.intervals import plot_intervals
from experiments.harness.results import draw
from experiments.harness.tables import Table
from experiments.harness.workdir import output
from zsl_jax import InputError
from zsl_jax.files import write_csv

Records = dict[str, dict[str, Any]]

_ACCURACY = "per_class_accuracy"


def add_intervals(found: dict[str, Evaluation], config: ConfigDict) -> str:
    """Adds 95% intervals to the records. Returns the method that differences are taken from."""
    reference = max(found, key=lambda name: found[name].tuned.validation[_ACCURACY])
    outcomes = {
        (name, kind): (each.predictions.confidences[kind], each.predictions.correct)
        for name, each in found.items()
        for kind in CONFIDENCES
    }
    labels = found[reference].predictions.test.labels
    draws = paired_bootstrap(labels, outcomes, config.compare.resamples, config.seed)

    def metrics(name: str) -> dict[str, tuple[float, np.ndarray]]:
        record = found[name].record
        by = record["aurcc_by_confidence"]
        areas = {f"aurcc_{kind}": (by[kind], draws[name, kind].aurcc) for kind in CONFIDENCES}
        return {_ACCURACY: (record[_ACCURACY], draws[name, "own"].per_class_accuracy), **areas}

    theirs = metrics(reference)
    for name, each in found.items():
        own = metrics(name)
        each.record["intervals"] = {n: (v, *interval(drawn)) for n, (v, drawn) in own.items()}
        each.record["differences"] = {
            n: (v - theirs[n][0], *interval(drawn - theirs[n][1])) for n, (v, drawn) in own.items()
        }
    return reference


def tables(records: Records, config: ConfigDict) -> dict[str, Table]:
    """By file name: the results, the paired differences, and any generalised results."""
    main, differences, generalised = [], [], []
    for name, record in records.items():
        shown, by = label(name, config), record["aurcc_by_confidence"]
        accuracies = record["validation"][_ACCURACY], record["accuracy"], record[_ACCURACY]
        areas = map(by.get, (*CONFIDENCES, "mixed"))
        main.append((shown, *accuracies, *areas, record["num_fits"], record["seconds"]))
        apart = record["differences"]
        differences.append((shown, *apart[_ACCURACY], *apart["aurcc_learned"]))
        if "seen_unseen_area" in record:
            at_offset = map((record["generalised"] or {}).get, ("unseen", "seen", "harmonic_mean"))
            generalised.append((shown, *at_offset, record["seen_unseen_area"]))
    shares = "validation", "accuracy", "per-class accuracy"
    risks = "own AURCC", "margin AURCC", "learned AURCC", "own + conf_r"
    columns = _columns(".1%", *shares) | _columns(".3f", *risks) | {"fits": "d", "seconds": ".1f"}
    paired = _columns("+.1%", "per-class accuracy difference", "from", "to")
    paired |= _columns("+.3f", "learned AURCC difference", "AURCC from", "AURCC to")
    among_all = _columns(".1%", "unseen", "seen", "harmonic mean") | {"seen-unseen area": ".3f"}
    made = {
        "table": Table(columns, main, dict.fromkeys(shares, max) | dict.fromkeys(risks, min)),
        "differences": Table(paired, differences),
        "generalised": Table(among_all, generalised, dict.fromkeys(list(among_all)[1:], max)),
    }
    return {name: table for name, table in made.items() if table.rows}


def write(
    found: dict[str, Evaluation], made: dict[str, Table], config: ConfigDict, workdir: Path
) -> None:
    """Writes the predictions, the tables and the figures."""
    for name, (_, predictions, _) in found.items():
        predictions.write(output(workdir, f"predictions/{name}.csv"))
        columns = {"correct": predictions.correct.astype(int), **predictions.confidences}
        rows = zip(*(column.tolist() for column in columns.values()), strict=True)
        write_csv(output(workdir, f"confidences/{name}.csv"), list(columns), rows)
    for name, table in made.items():
        table.write(workdir, name)
    draw_curves({label(name, config): each.record for name, each in found.items()}, workdir)
    intervals = [each.record["intervals"] for each in found.values()]
    panels = {
        "Per-class accuracy (%)": {"": 100 * np.array([each[_ACCURACY] for each in intervals])},
        "AURCC": {k: np.array([each[f"aurcc_{k}"] for each in intervals]) for k in CONFIDENCES},
    }
    names = [printed(label(name, config)) for name in found]
    draw(workdir, "intervals", plot_intervals, names, panels)


def read_confidences(workdir: Path, name: str) -> dict[str, np.ndarray]:
    """The columns that `write` kept for a method: "correct", and each confidence."""
    path = workdir / "confidences" / f"{name}.csv"
    try:
        header, *lines = path.read_text("utf-8-sig").splitlines()
        columns = np.loadtxt(lines, delimiter=",", ndmin=2).T
        return dict(zip(header.split(","), columns, strict=True))
    except (OSError, ValueError) as error:
        raise InputError(f"{path}: is missing or damaged. Run the comparison again.") from error


def _columns(style: str, *headings: str) -> dict[str, str]:
    return {"method": "", **dict.fromkeys(headings, style)}
