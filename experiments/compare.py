"""Any set of classifiers on the same folds, with paired intervals.

python -m experiments.compare --config=cub --config.data.path=DIR --workdir=OUT
"""

import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import jax
from ml_collections import ConfigDict

from experiments.harness import curves, tuning
from experiments.harness.classification import Evaluation, chosen_classifiers, evaluate
from experiments.harness.launch import launch
from experiments.harness.results import write_results
from experiments.studies import comparison
from experiments.studies.mixing import tune_mix
from zsl_jax import Dataset, Folds, InputError, Method, ZslWarning, selective
from zsl_jax.tuning.generalised import (
    generalised_accuracy,
    reserve_shortage,
    seen_unseen_curve,
    tune_offset,
)

METHODS = (
    *("dap", "sse", "latem", "ale", "cca", "sae", "eszsl", "sync", "score"),
    *("lad", "szsc_minus", "szsc", "prototypes"),
)


def prepare(
    config: ConfigDict, default: Sequence[str] = METHODS
) -> tuple[dict[str, Method], Dataset]:
    """Reads and checks the inputs."""
    if config.compare.resamples < 1:
        raise InputError(f"compare.resamples must be at least 1, not {config.compare.resamples}.")
    methods, data = chosen_classifiers(config, tuple(default)), tuning.load_data(config)
    make_folds(config, data)
    return methods, data


def run(config: ConfigDict, workdir: Path, default: Sequence[str] = METHODS) -> dict[str, Any]:
    """Prints the tables, writes the outputs, and returns the contents of `results.json`."""
    methods, data = prepare(config, default)
    found = _evaluate_all(methods, data, config, workdir)
    records = {name: each.record for name, each in found.items()}
    if jax.process_index() != 0:
        return {"methods": records}

    sections = {"methods": records, "reference": comparison.add_intervals(found, config)}
    tables = comparison.tables(records, config)
    comparison.write(found, tables, config, workdir)
    results = write_results(workdir, "compare", config, data, **sections)
    notes = [
        f"* marks the best. Differences are from {sections['reference']}, which validated best."
    ]
    if config.transductive != "none":
        notes.append("These methods saw the unlabelled test features: keep them apart from others.")
    print(data, *tables.values(), "\n".join([*notes, f"Results are in {workdir}"]), sep="\n\n")
    return results


def make_folds(config: ConfigDict, data: Dataset) -> Folds:
    """Folds that reserve samples of seen classes, if there is a generalised task to tune for."""
    reserve = config.compare.reserve if _is_generalised(config, data) else 0.0
    return tuning.make_folds(config, data, reserve=reserve)


def _is_generalised(config: ConfigDict, data: Dataset) -> bool:
    return config.transductive == "none" and len(data.test_set(seen=True)) > 0


def _evaluate_all(
    methods: dict[str, Method], data: Dataset, config: ConfigDict, workdir: Path
) -> dict[str, Evaluation]:
    folds, found = make_folds(config, data), {}
    is_generalised = _is_generalised(config, data)
    shortage = is_generalised and reserve_shortage(folds, "--config.compare.reserve")
    if shortage:
        warnings.warn(f"No harmonic mean is measured. {shortage}", ZslWarning, stacklevel=1)
    for name, method in methods.items():
        found[name] = evaluate(name, method, data, folds, config, workdir, learn=True)
        tuned, _, record = found[name]
        record["generalised"] = None
        if is_generalised:
            curve = seen_unseen_curve(tuned.fitted, data)
            record["seen_unseen_area"] = curve.area
            record["curves"]["seen_unseen"] = curves.seen_by_unseen(curve)
        if is_generalised and not shortage:
            offset = tune_offset(tuned)
            accuracies = generalised_accuracy(tuned.fitted, data, offset)
            record["generalised"] = accuracies._asdict() | {"offset": offset}
    if source := found.get("szsc") or found.get("szsc_minus"):
        for each in found.values():
            if "residual" not in each.predictions.confidences:
                _mix_in(each, source)
    return found


def _mix_in(target: Evaluation, source: Evaluation) -> None:
    """Adds the confidence "mixed": the target's own with the source's conf_r."""
    mix, found = tune_mix(target.tuned.out_of_fold, source.tuned.out_of_fold), target.predictions
    mixed = mix(found.confidences["own"], source.predictions.confidences["residual"])
    found.confidences["mixed"] = mixed
    target.record["aurcc_by_confidence"]["mixed"] = selective.aurcc(mixed, found.correct)
    target.record["mix_weight"] = mix.weight


if __name__ == "__main__":
    launch(run, "compare", prepare)
