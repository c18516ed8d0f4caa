"""The deployed `Model` on a stream of trained classes, described classes and strangers.

python -m experiments.open_world --config=cub --config.data.path=DIR --workdir=OUT
"""

import functools
import time
import warnings
from pathlib import Path
from typing import Any

import numpy as np
from ml_collections import ConfigDict

from experiments.harness import tuning
from experiments.harness.launch import launch
from experiments.harness.results import draw, write_results
from experiments.studies import open_set, open_world as studies
from experiments.studies.stream import Stream
from zsl_jax import Dataset, InputError, Method, Model, ZslWarning, fit
from zsl_jax.data import ClassTable
from zsl_jax.errors import check_rate
from zsl_jax.plots import plot_risk_coverage

METHODS = ("prototypes",)


def prepare(config: ConfigDict) -> tuple[dict[str, Method], Dataset, Stream]:
    """Reads and checks the inputs."""
    options = config.open_world
    for rate in (options.strangers, options.risk, *options.aims):
        check_rate("Each of open_world.strangers, risk and aims", rate, strict=True)
    counts = np.array([options.splits + 1, options.draws, *options.shots])
    if counts.dtype.kind != "i" or counts.min() < 1 or not options.shots:
        raise InputError("open_world.draws and shots must be whole numbers from 1, splits from 0.")
    if options.foreign and not Path(options.foreign).is_dir():
        raise InputError(f"{options.foreign}: there is no such folder.")
    methods, data = tuning.chosen_methods(config, METHODS), tuning.load_table(config)
    if options.open_set:
        open_set.read_split(Path(options.open_set), data)
    stream = Stream.of(data)
    tuning.make_folds(config, stream.known)
    return methods, data, stream


def run(config: ConfigDict, workdir: Path) -> dict[str, Any]:
    """Prints the tables, writes the outputs, and returns the contents of `results.json`."""
    methods, data, stream = prepare(config)
    # The studies misuse closed worlds on purpose, and fit the same table many times.
    with warnings.catch_warnings(action="ignore", category=ZslWarning):
        records = {
            name: _study(name, method, data, stream, config, workdir)
            for name, method in methods.items()
        }
    results = write_results(workdir, "open_world", config, data, methods=records)
    print(f"Tables and risk-coverage curves are in {workdir}")
    return results


def _study(
    name: str, method: Method, data: Dataset, stream: Stream, config: ConfigDict, workdir: Path
) -> dict[str, Any]:
    options, fit_ = config.open_world, functools.partial(_fit, name, method, config)
    start = time.perf_counter()
    model = fit_(stream.known, "open", options.risk)
    seconds = {"fit": time.perf_counter() - start, "update": studies.update_seconds(model, stream)}
    closed = fit_(stream.known, "closed", options.risk)
    table = model.table
    everyone = closed.with_classes(
        ClassTable(table.class_names, table.attribute_names, table.attributes)
    )
    models = {"open": model, "closed": closed, "closed, all classes": everyone}
    found = {label: each.predict(stream.features) for label, each in models.items()}
    curves = {label: stream.outcomes(each) for label, each in found.items()}
    draw(workdir, f"{name}-risk_coverage", plot_risk_coverage, curves)
    tables = {
        "summary": studies.summary(stream, found),
        "certificates": studies.certificates(
            model, stream, options.risk, options.draws, config.seed
        ),
        "updates": studies.updates(model, stream, options.shots, options.draws, config.seed),
        "pairs": studies.pairs({"open": model, "closed": closed}, stream),
    }
    if options.foreign:
        tables["foreign"] = studies.foreign(model, Path(options.foreign))
    if options.open_set:
        tables["open_set"] = open_set.compare(fit_, data, Path(options.open_set), options.risk)
    if options.splits:
        tables["estimates"] = studies.estimates(
            fit_, data, options.splits, options.aims, config.seed
        )
    print(
        f"{model}\nThe fit took {seconds['fit']:.1f} s, and an update {seconds['update']:.3f} s.\n"
    )
    for title, made in tables.items():
        made.write(workdir, f"{name}-{title}")
        print(f"{name}: {title}\n{made}\n")
    return {"seconds": seconds, "tables": {title: made.records() for title, made in tables.items()}}


def _fit(
    name: str, method: Method, config: ConfigDict, data: Dataset, world: str, risk: float
) -> Model:
    grid, usual = tuning.grid_of(config, name), method.default_grid()
    if world == "open":  # It has defaults of its own, so it takes only the axes that were changed.
        grid = {
            axis: own for axis, own in grid.items() if not np.array_equal(own, usual.get(axis, ()))
        }
    return fit(
        data,
        method,
        use=config.data.use,
        subject=config.data.subject,
        world=world,
        strangers=config.open_world.strangers if world == "open" else None,
        grid=grid,
        risk=risk,
        num_folds=config.tuning.folds,
        seed=config.seed,
        sample_attributes=config.data.sample_attributes,
        progress=False,
    )


if __name__ == "__main__":
    launch(run, "open_world", prepare)
