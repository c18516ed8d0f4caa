"""Tables of finished runs: each figure's mean and spread over the run's class splits and seeds."""

import itertools
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import scipy

from experiments.harness.names import printed
from experiments.harness.plots.curves import draw_curves
from experiments.harness.plots.intervals import plot_intervals
from experiments.harness.results import draw
from experiments.harness.tables import Spread, Table
from experiments.harness.workdir import output
from zsl_jax.files import write_text

Results = Mapping[str, Any]


class _Metric(NamedTuple):
    path: tuple[str, ...]  # to its value in a method's record
    style: str = ".1%"
    best: Callable[..., Any] = max


_METRICS = {
    "per-class accuracy": _Metric(("per_class_accuracy",)),
    "own AURCC": _Metric(("aurcc_by_confidence", "own"), ".3f", min),
    "learned AURCC": _Metric(("aurcc_by_confidence", "learned"), ".3f", min),
    "unseen": _Metric(("generalised", "unseen")),
    "seen": _Metric(("generalised", "seen")),
    "harmonic mean": _Metric(("generalised", "harmonic_mean")),
    "seen-unseen area": _Metric(("seen_unseen_area",), ".3f"),
    "A2I 1": _Metric(("a2i", "1")),
    "A2I 10": _Metric(("a2i", "10")),
    "I2A 1": _Metric(("i2a", "1")),
    "I2A 10": _Metric(("i2a", "10")),
}
_HEADLINES = "per-class accuracy", "learned AURCC", "harmonic mean", "seen-unseen area", "A2I 10"


def report(results: Results, workdir: Path) -> None:
    """Writes and prints one run's summary and its paired differences, and draws the summary."""
    reference = max(results["methods"], key=lambda name: _validation(results, name))
    tables = {"summary": joined({"": results}), "paired": _paired(results, reference)}
    tables["intervals"] = _intervals(results, reference)
    for stem, table in tables.items():
        write(table, workdir, stem)
    names = _ranked(results)
    panels = {}
    for metric in _HEADLINES:
        found = [_values(results, name, metric) for name in names]
        if all(len(each) for each in found):
            ranges = np.array([(each.mean(), each.min(), each.max()) for each in found])
            panels[f"{metric}: mean and range"] = {"": ranges}
    records = {_label(results, name): results["methods"][name] for name in names}
    draw(workdir, "summary", plot_intervals, list(map(printed, records)), panels)
    draw_curves(records, workdir)
    splits, seeds = results["config"]["splits"], results["config"]["seeds"]
    note = "Mean ± standard deviation, and 95% intervals, over "
    note += (
        f"{splits} class splits, each from {seeds} seed(s)." if splits > 1 else f"{seeds} seed(s)."
    )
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


def mean_and_interval(values: np.ndarray) -> tuple[float, float | None, float | None]:
    """The mean, and the ends of Student's 95% interval if there are several values."""
    if len(values) < 2:
        return values.mean(), None, None
    reach = scipy.stats.t.ppf(0.975, len(values) - 1) * scipy.stats.sem(values)
    return values.mean(), values.mean() - reach, values.mean() + reach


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
    won = "splits won" if len(_table(results, reference, shown[0])) > 1 else "seeds won"
    return Table({"method": "", **styles, won: "d"}, rows)


def _intervals(results: Results, reference: str) -> Table:
    """Paired differences with Student's intervals, beside the spread by seed and by split."""
    rows = []
    for name, metric in itertools.product(_ranked(results), ("own AURCC", *_HEADLINES)):
        own, theirs = (_table(results, each, metric) for each in (name, reference))
        if not own.size or own.shape != theirs.shape:
            continue
        by_seed = np.sqrt(own.var(axis=1, ddof=1).mean()) if own.shape[1] > 1 else None
        by_split = own.mean(axis=1).std(ddof=1) if len(own) > 1 else None
        paired = (None,) * 3 if name == reference else mean_and_interval(_units(own - theirs))
        rows.append((_label(results, name), metric, own.mean(), by_seed, by_split, *paired))
    columns = dict.fromkeys(("mean", "deviation by seed", "by split"), ".4f")
    columns |= dict.fromkeys(("difference", "from", "to"), "+.4f")
    return Table({"method": "", "metric": ""} | columns, rows)


def _table(results: Results, name: str, metric: str) -> np.ndarray:
    """[splits, seeds], or empty if any run lacks the metric."""
    splits = results["methods"][name].get("splits") or [results["methods"][name]]
    found = [run for split in splits for run in split.get("seeds") or [split]]
    for key in _METRICS[metric].path:
        found = [(each or {}).get(key) for each in found]
    return np.zeros((1, 0)) if None in found else np.array(found, float).reshape(len(splits), -1)


def _units(table: np.ndarray) -> np.ndarray:
    """Each split's mean, since its seeds share their test samples; or a lone split's seeds."""
    return table.mean(axis=1) if len(table) > 1 else table[0]


def _values(results: Results, name: str, metric: str) -> np.ndarray:
    return _units(_table(results, name, metric))


def _cell(values: np.ndarray) -> Spread | float:
    mean = float(values.mean())
    return Spread(mean, float(values.std(ddof=1))) if len(values) > 1 else mean


def _ranked(results: Results) -> list[str]:
    def headline(name: str) -> float:
        return sum(_values(results, name, each).sum() for each in ("per-class accuracy", "A2I 10"))

    return sorted(results["methods"], key=headline, reverse=True)


def _validation(results: Results, name: str) -> float:
    return next(iter(results["methods"][name]["validation"].values()))


def _label(results: Results, name: str) -> str:
    kind = results["config"]["transductive"]
    return name if kind == "none" else f"{name} ({kind})"
