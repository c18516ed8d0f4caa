"""The cold start: a class table, an inbox, and no labelled sample until the model asks for some."""

import numpy as np

import zsl_jax
from experiments.studies import baselines
from experiments.studies.stages import Figures
from zsl_jax import Dataset, Model

_INBOX, _ROUNDS, _SHOTS = 0.85, 2, (1, 3)


def inbox_of(data: Dataset, classes: int, seed: int) -> tuple[Dataset, np.ndarray]:
    """Most samples of so many classes, with no labels; and their true labels."""
    random = np.random.default_rng(seed)
    listed = np.sort(random.permutation(np.unique(data.labels[data.labels >= 0]))[:classes])
    rows = random.permutation(np.flatnonzero(np.isin(data.labels, listed)))
    own = data.select(np.sort(rows[: round(_INBOX * len(rows))]))
    inbox = own.replace(
        labels=np.full(len(own), -1),
        attributes=data.attributes[listed],
        class_names=[data.class_names[row] for row in listed],
        seen=np.zeros(len(listed), bool),
        train=None,
    )
    return inbox, np.array(own.listed("classes"), object)


def study(data: Dataset, classes: int, seed: int) -> dict[str, Figures]:
    """One inbox's figures at each stage, on the samples that have no label."""
    inbox, truth = inbox_of(data, classes, seed)
    start = zsl_jax.fit(inbox, progress=False).adapt(inbox)
    model, known = start, np.zeros(0, int)
    stages = {"No labels": _measure(model, inbox, truth, known)}
    for number in range(1, _ROUNDS + 1):
        asked = model.ask(inbox, len(inbox.class_names))
        model, known = model.update(inbox.select(asked), truth[asked]), np.append(known, asked)
        stages[f"Asked, {number} a class"] = _measure(model, inbox, truth, known)
    order = np.random.default_rng(seed).permutation(len(truth))
    for shots in _SHOTS:
        known = np.concatenate([order[truth[order] == name][:shots] for name in inbox.class_names])
        model = start.update(inbox.select(known), truth[known])
        stages[f"Given, {shots} a class"] = _measure(model, inbox, truth, known)
    return stages


def _measure(model: Model, inbox: Dataset, truth: np.ndarray, known: np.ndarray) -> Figures:
    rest = np.setdiff1d(np.arange(len(truth)), known)
    found = model.predict(inbox.select(rest))
    right = np.array(found.predicted, object) == truth[rest]
    answers = baselines.answers(inbox.features, inbox, known, truth[known]) if len(known) else {}
    return {
        "Useful": np.mean(found.accepted & right),
        "errors": np.mean(found.accepted & ~right),
        "Coverage": found.accepted.mean(),
        "Accuracy": right.mean(),
        **{name: np.mean(own[rest] == truth[rest]) for name, own in answers.items()},
    }
