"""Tables of finished runs: each figure's mean and deviation over the run's class splits."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from experiments.outputs import draw
from experiments.plots.intervals import plot_intervals
from experiments.tables import Spread, Table
from experiments.workdir import output
from zsl_jax.files import write_text

Results = Mapping[str, Any]


class _Metric(NamedTuple):
    path: tuple[str, ...]  # to its value in a method's record
    style: str = ".1%"
    best: Callable[..., Any] = max


_METRICS = {
    "accuracy": _Metric(("per_class_accuracy",)),
    "own AURCC": _Metric(("aurcc_by_confidence", "own"), ".3f", min),
    "learned AURCC": _Metric(("aurcc_by_confidence", "learned"), ".3f", min),
    "unseen": _Metric(("generalised", "unseen")),
    "seen": _Metric(("generalised", "seen")),
    "harmonic mean": _Metric(("generalised", "harmonic_mean")),
    "A2I 1": _Metric(("a2i", "1")),
    "A2I 10": _Metric(("a2i", "10")),
    "I2A 1": _Metric(("i2a", "1")),
    "I2A 10": _Metric(("i2a", "10")),
}
_HEADLINES = "accuracy", "learned AURCC", "harmonic mean", "A2I 10"


def report(results: Results, workdir: Path) -> None:
    """Writes and prints one run's summary and its paired differences, and draws the summary."""
    reference = max(results["methods"], key=lambda name: _validation(results, name))
    tables = {"summary": joined({"": results}), "paired": _paired(results, reference)}
    for stem, table in tables.items():
        write(table, workdir, stem)
    names = _ranked(results)
    panels = {}
    for metric in _HEADLINES:
        found = [_values(results, name, metric) for name in names]
        if all(len(each) for each in found):
            ranges = np.array([(each.mean(), each.min(), each.max()) for each in found])
            panels[f"{metric}: mean and range"] = {"": ranges}
    draw(workdir, "summary", plot_intervals, [_label(results, name) for name in names], panels)
    note = f"Mean ± standard deviation over {results['config']['splits']} class splits."
    note += f" * marks the best. Differences are from {reference}, which validated best."
    print(*tables.values(), f"{note}\nResults are in {workdir}", sep="\n\n")


def joined(runs: Mapping[str, Results]) -> Table:
    """A row a method, ranked by the first run. Several runs show their headline figures only."""
    columns: dict[str, dict[str, Any]] = {}
    metrics = {}
    for title, results in runs.items():
        for metric in _METRICS if len(runs) == 1 else _HEADLINES:
            found = {_label(results, n): _values(results, n, metric) for n in _ranked(results)}
            if cells := {name: _cell(values) for name, values in found.items() if len(values)}:
                heading = f"{title}: {metric}" if len(runs) > 1 else metric
                columns[heading], metrics[heading] = cells, _METRICS[metric]
    names = dict.fromkeys(name for cells in columns.values() for name in cells)
    return Table(
        {"method": ""} | {heading: metric.style for heading, metric in metrics.items()},
        [(name, *(cells.get(name) for cells in columns.values())) for name in names],
        {heading: metric.best for heading, metric in metrics.items()},
    )


def write(table: Table, workdir: Path, stem: str) -> None:
    """As CSV, LaTeX and Markdown."""
    table.write(workdir, stem)
    write_text(output(workdir, f"{stem}.md"), table.markdown() + "\n")


def _paired(results: Results, reference: str) -> Table:
    """Each split's own difference, so that how hard a split is cancels out."""
    shown = [metric for metric in _HEADLINES if len(_values(results, reference, metric))]
    rows = []
    for name in _ranked(results):
        pairs = [(_values(results, name, m), _values(results, reference, m)) for m in shown]
        cells = [_cell(own - other) if len(own) == len(other) else None for own, other in pairs]
        if name != reference:
            rows.append((_label(results, name), *cells, int(np.sum(pairs[0][0] > pairs[0][1]))))
    styles = {f"{metric} difference": f"+{_METRICS[metric].style}" for metric in shown}
    return Table({"method": "", **styles, "splits won": "d"}, rows)


def _values(results: Results, name: str, metric: str) -> np.ndarray:
    """One for each split, or none if any split lacks the metric."""
    found = results["methods"][name].get("splits") or [results["methods"][name]]
    for key in _METRICS[metric].path:
        found = [(each or {}).get(key) for each in found]
    return np.array([] if None in found else found, float)


def _cell(values: np.ndarray) -> Spread | float:
    mean = float(values.mean())
    return Spread(mean, float(values.std(ddof=1))) if len(values) > 1 else mean


def _ranked(results: Results) -> list[str]:
    def headline(name: str) -> float:
        return sum(_values(results, name, metric).sum() for metric in ("accuracy", "A2I 10"))

    return sorted(results["methods"], key=headline, reverse=True)


def _validation(results: Results, name: str) -> float:
    return next(iter(results["methods"][name]["validation"].values()))


def _label(results: Results, name: str) -> str:
    kind = results["config"]["transductive"]
    return name if kind == "none" else f"{name} ({kind})"
