"""Running a round: this process's share of the chunks that the checkpoint lacks."""

import contextlib
import itertools
from collections.abc import Iterator

import numpy as np
from tqdm import tqdm

from zsl_jax.threads import run_all
from zsl_jax.tuning import devices
from zsl_jax.tuning.checkpoint import Checkpoint
from zsl_jax.tuning.choosing import Judge, Outcome
from zsl_jax.tuning.fitter import Fitter, Measured
from zsl_jax.tuning.grids import points


def run_round(fitter: Fitter, checkpoint: Checkpoint, progress: bool) -> Outcome:
    """Measures every point on every fold, and chooses the winner."""
    label, judge = fitter.round.label, Judge(fitter)
    shape = len(points(fitter.round.scoring.grid)), len(fitter.task.metrics)
    mine, done = devices.own_share(fitter.chunks()), checkpoint.load(label, shape)
    missing = [numbers for numbers in mine if not done.keys() >= set(numbers)]
    for numbers, per_fold in _measure(fitter, missing, progress):
        table = np.mean([each.metrics for each in per_fold], axis=0)
        finished = dict(zip(numbers, table, strict=True))
        checkpoint.save(label, finished)
        done |= finished
        judge.watch(numbers, table, per_fold)
    rows = {number: done[number] for numbers in mine for number in numbers}
    return judge.decide(devices.join_rows(rows, (len(fitter.points), *shape)))


def _measure(
    fitter: Fitter, chunks: list[range], progress: bool
) -> Iterator[tuple[range, list[Measured]]]:
    """Yields each chunk once all folds have finished it."""
    folds = len(fitter.folds)
    jobs = list(itertools.product(chunks, range(folds)))
    results = run_all(lambda job: fitter.measure(*job), jobs)
    total = folds * sum(map(len, chunks))
    bar = tqdm(total=total, desc=fitter.round.label, unit="fit", disable=not progress)
    with bar, contextlib.closing(results):
        for numbers in chunks:
            per_fold = []
            for result in itertools.islice(results, folds):
                per_fold.append(result)
                bar.update(len(numbers))
            yield numbers, per_fold
