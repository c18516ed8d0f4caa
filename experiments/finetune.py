"""SCoRe whole: fine-tunes the backbone on the seen classes, and writes it and its features.

python -m experiments.finetune --config=cub --config.data.path=DIR --workdir=OUT
"""

import hashlib
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from ml_collections import ConfigDict
from tqdm import tqdm, trange

from experiments.harness import tuning
from experiments.harness.launch import launch
from experiments.harness.results import tuning_record, write_results
from experiments.harness.tables import Table
from experiments.harness.workdir import check_own, output
from experiments.studies.end_to_end import Training
from experiments.studies.last_blocks import LastBlocks, cache_tokens
from zsl_jax import Candidates, Dataset, Folds, InputError, Method, Sweep
from zsl_jax.data import save
from zsl_jax.data.backbones import Identity, parts_of
from zsl_jax.networks.backbone import Backbone
from zsl_jax.selective import per_class_accuracy

_COUNTS = "batch_size", "check_every", "patience"


def prepare(config: ConfigDict) -> tuple[Method, Dataset, Folds]:
    """Reads and checks the inputs."""
    options = config.finetune
    if min(options[name] for name in _COUNTS) < 1 or options.learning_rate <= 0:
        raise InputError(f"finetune.learning_rate, {', '.join(_COUNTS)} must be positive.")
    if not 0 < options.patches <= 1:
        raise InputError(f"finetune.patches must be a share up to 1, not {options.patches}.")
    method, data = tuning.chosen_methods(config, ("score",))["score"], tuning.load_data(config)
    is_single = len(parts_of(data.backbone)) == 1 and Identity.parse(data.backbone)
    if data.pictures is None or not is_single:
        raise InputError(
            f"{config.data.path}: fine-tuning needs the photos, and features that `zsl-jax embed` "
            "made of them with one backbone."
        )
    LastBlocks(str(data.backbone), options.blocks).check(data.pictures[0])
    return method, data, tuning.make_folds(config, data)


def run(config: ConfigDict, workdir: Path) -> dict[str, Any]:
    """Writes `backbone` and `data`, and returns the contents of `results.json`."""
    for folder in ("backbone", "data"):
        check_own(workdir, folder)
    method, data, folds = prepare(config)
    backbone, options, times = str(data.backbone), config.finetune, [time.perf_counter()]
    assert data.pictures is not None
    pictures = list(map(Path, data.pictures))
    digest = hashlib.sha256(repr((backbone, options.blocks, pictures)).encode())
    cache = output(workdir, f"tokens-{digest.hexdigest()[:16]}.npy")
    tokens = cache_tokens(backbone, options.blocks, pictures, cache)
    times.append(time.perf_counter())

    tuned = tuning.tune("score", method, tuning.grid_of(config, "score"), folds, config, workdir)
    rows = np.flatnonzero(data.train)  # Those of `folds.data`.
    accuracies = _by_length(tuned, backbone, tokens, rows, config)
    steps = options.check_every * int(np.argmax(accuracies))
    times.append(time.perf_counter())

    problem = folds.problem(tuned.method.preparation)
    training = Training(backbone, tuned.fitted, problem, options, config.seed)
    for _ in trange(steps, desc="Training", unit="step"):
        training.step(tokens, rows, folds.data.labels)
    _write(training.blocks, tokens, data, workdir)
    times.append(time.perf_counter())

    minutes = dict(zip(("caching", "choosing", "training"), np.diff(times) / 60, strict=True))
    lengths = [(options.check_every * n, accuracy) for n, accuracy in enumerate(accuracies)]
    table = Table({"steps": "d", "held-out per-class accuracy": ".1%"}, lengths)
    table.write(workdir, "lengths")
    sections = {"steps": steps, "minutes": minutes, "lengths": table.records()}
    head = tuning_record(tuned, times[2] - times[1])
    results = write_results(workdir, "finetune", config, data, head=head, **sections)
    cache.unlink()
    print(
        f"{table}\n\nTrained for {steps:,} steps; {sum(minutes.values()):.1f} minutes in all. "
        f"The backbone and its features are in {workdir / 'backbone'} and {workdir / 'data'}."
    )
    return results


def _by_length(
    tuned: Sweep, backbone: str, tokens: np.ndarray, rows: np.ndarray, config: ConfigDict
) -> list[float]:
    """The accuracy on the first fold's classes, while a backbone trains on all the others."""
    folds, options, labels = tuned.folds, config.finetune, tuned.folds.data.labels
    classes, held_out = folds.held_out_classes(0), folds.held_out_rows(0)
    kept, candidates = ~np.isin(labels, classes), Candidates.of(folds.data.attributes[classes])
    problem = folds.problem(tuned.method.preparation, 0)
    training = Training(backbone, tuned.fold_fits[0], problem, options, config.seed)
    accuracies: list[float] = []
    with tqdm(desc="Choosing the length", unit="step") as bar:
        while True:
            features = training.blocks.features(tokens, rows[held_out])
            predicted = classes[training.head.decide(features, candidates).predicted]
            accuracies.append(per_class_accuracy(labels[held_out], predicted))
            bar.set_postfix_str(f"held-out per-class accuracy {accuracies[-1]:.1%}")
            if len(accuracies) - 1 - np.argmax(accuracies) >= options.patience:
                return accuracies
            for _ in range(options.check_every):
                training.step(tokens, rows[kept], labels[kept])
                bar.update()


def _write(blocks: LastBlocks, tokens: np.ndarray, data: Dataset, workdir: Path) -> None:
    classes = data.training_set().class_names
    _fill(workdir, "backbone", lambda folder: blocks.backbone.save_tuned(folder, classes))
    features = blocks.features(tokens, np.arange(len(data)))
    backbone = Backbone(str(workdir / "backbone"), blocks.backbone.settings.framing)
    tuned = data.replace(features=features, backbone=backbone.identity)
    _fill(workdir, "data", lambda folder: save(tuned, folder, "tables"))


def _fill(workdir: Path, name: str, write: Callable[[Path], Any]) -> None:
    """Moves in the files of a new folder, each noted as the run's own."""
    with tempfile.TemporaryDirectory(prefix=".", dir=workdir) as scratch:
        write(Path(scratch))
        (workdir / name).mkdir(exist_ok=True)
        for file in Path(scratch).iterdir():
            file.replace(output(workdir, f"{name}/{file.name}"))


if __name__ == "__main__":
    launch(run, "finetune", prepare)
