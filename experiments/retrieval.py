"""Zero-shot retrieval: tunes, fits and evaluates LIAD and its rivals, in both directions.

python -m experiments.retrieval --config=cub --config.data.path=DIR --workdir=OUT \
    --config.supervision=class
"""

import dataclasses
import time
from pathlib import Path
from typing import Any

import jax
from ml_collections import ConfigDict

from experiments.harness import tuning
from experiments.harness.launch import launch
from experiments.harness.plots.retrieval import plot_hit_rates
from experiments.harness.results import draw, tuning_record, write_results
from experiments.studies.retrieval import Setup, hit_table, load_data
from zsl_jax import Method, Retrieval, Sweep
from zsl_jax.methods.liad.liad import LIAD
from zsl_jax.methods.liad.shared_space import SharedSpace

METHODS = ("liad", "nov", "cca")


def prepare(config: ConfigDict) -> tuple[dict[str, Method], Setup]:
    """Reads and checks the inputs."""
    level: Any = config.supervision or "words"
    # `likelihood` predicts the attributes' values, which words do not give.
    default = METHODS if level == "words" else (*METHODS, "likelihood")
    methods = tuning.chosen_methods(config, default, Retrieval(level))
    return methods, Setup.of(config, load_data(config), level)


def run(config: ConfigDict, workdir: Path) -> dict[str, Any]:
    """Prints the table, writes the outputs, and returns the contents of `results.json`."""
    methods, setup = prepare(config)
    level, records = setup.supervision.level, {}
    for name, method in methods.items():
        start = time.perf_counter()
        own = setup.suiting(method)
        tuned = own.tune(name, method, workdir)
        records[name] = _record(own, tuned) | tuning_record(tuned, time.perf_counter() - start)
    if jax.process_index() != 0:
        return {"methods": records}

    table = hit_table(records)
    table.write(workdir, "table")
    draw(workdir, "hit_rates", plot_hit_rates, records)
    gallery = {
        "size": len(setup.gallery()),
        "generalised_size": len(setup.gallery(setup.data.seen.sum())),
    }
    results = write_results(
        workdir,
        "retrieval",
        config,
        setup.data,
        supervision=level,
        methods=records,
        gallery=gallery,
    )
    print(
        f"{setup.data}\n\nHit rate by rank, with supervision {level!r}, up to "
        f"{config.retrieval.max_attributes} attributes a description and a gallery of "
        f"{gallery['size']:,}.\nA2I: attributes to image. I2A: image to attributes.\n\n{table}\n\n"
        f"Results and hit_rates.png are in {workdir}"
    )
    return results


def _record(setup: Setup, tuned: Sweep) -> dict[str, Any]:
    def rates(fitted: Any = tuned.fitted, **options: Any) -> dict[str, Any]:
        return dataclasses.asdict(setup.evaluate(fitted, **options))

    record = rates() | {
        "by_attributes": {n: rates(attributes=n) for n in setup.config.retrieval.shorter},
        "generalised": rates(seen_classes=setup.data.seen.sum()),
    }
    if isinstance(tuned.method, SharedSpace):
        best = _best_euclidean(setup, tuned)
        record |= {"euclidean": rates(best)} if best else {}
    if isinstance(tuned.method, LIAD) and tuned.method.solver == "spectral":
        (cayley, info), (_, best) = (setup.fit_by(n, tuned.method) for n in ("cayley", "spectral"))
        objectives = {"objective": float(info.objective[-1]), "optimum": float(best.objective[-1])}
        record["cayley"] = rates(cayley) | objectives
    return record


def _best_euclidean(setup: Setup, tuned: Sweep) -> Any:
    """The model that validation picks when the distance is held to the paper's Eq. 16-17."""
    trials = [t for t in tuned.trials if t.settings.get("distance") == "euclidean" and not t.failed]
    if not trials:
        return None
    best = max(trials, key=lambda trial: trial.metrics["mean_hit_rate"])
    return setup.fit(tuned.method.replace(**best.settings))[0]


if __name__ == "__main__":
    launch(run, "retrieval", prepare)
