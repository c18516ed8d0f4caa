import numpy as np
import pytest

from experiments.studies.own_latents import OwnLatents
from tests.retrieval.named import named_dataset
from zsl_jax import Folds, InputError, Retrieval, get_method, supervise, sweep
from zsl_jax.retrieval import hit_rates

DATA = named_dataset()
TEST = DATA.test_set()
GRID = {"feature_ridge": (0.1, 10.0)}


def tune(data, level):
    """The sweep, its folds, and the winner's scores for the true test descriptions."""
    known = supervise(data, level)
    folds = Folds(known.data, 2, sample_attributes=level == "instance")
    tuned = sweep(get_method("nov"), folds, GRID, task=Retrieval(level), progress=False)
    return tuned, folds, tuned.fitted.score(TEST.features, known.describe(TEST.sample_attributes))


@pytest.mark.parametrize(
    ("level", "hidden"),
    [("words", ["attributes", "sample_attributes"]), ("class", ["sample_attributes"])],
)
def test_noise_in_what_a_level_may_not_know_changes_nothing(level, hidden):
    random = np.random.default_rng(0)
    noisy = DATA.replace(**{name: 50 * random.random(vars(DATA)[name].shape) for name in hidden})
    (tuned, _, scores), (other, _, other_scores) = tune(DATA, level), tune(noisy, level)
    assert tuned.trials == other.trials
    np.testing.assert_array_equal(scores, other_scores)
    assert np.mean((scores > np.diag(scores)).sum(axis=0) < 10) > 2 * 10 / len(TEST)


def test_validation_equals_the_evaluation_of_each_fold():
    tuned, folds, _ = tune(DATA, "instance")
    rates = []
    for fold, fitted in enumerate(tuned.fold_fits):
        held = folds.data.select(folds.held_out_rows(fold))
        described = supervise(DATA, "instance").describe(held.sample_attributes)
        rates.append(hit_rates(fitted, held.features, described, held.labels))
    assert tuned.validation["a2i_at_10"] == pytest.approx(np.mean([r.a2i[10] for r in rates]))
    assert tuned.validation["i2a_at_10"] == pytest.approx(np.mean([r.i2a[10] for r in rates]))


def test_the_papers_validation_equals_a_sample_level_one():
    folds, method = Folds(DATA, 2), get_method("liad", latent_size=6, distance="euclidean")
    found = sweep(method, folds, {}, task=OwnLatents("class"), progress=False).validation

    def centred(rows, about):
        return np.asarray(rows, float) - np.asarray(about, float).mean(axis=0)

    def solver(rows, ridge):
        gram = rows.T @ rows
        return np.linalg.solve(gram + ridge * np.diag(gram).mean() * np.eye(len(gram)), rows.T)

    labels, arrays = folds.data.labels, (np.asarray(folds.data.features), folds.data.attributes)
    unit, signatures = (rows / np.linalg.norm(rows, axis=1, keepdims=True) for rows in arrays)
    x, a = centred(unit, unit), centred(signatures, signatures)[labels]
    latent = np.linalg.eigh(x @ solver(x, 1.0) + a @ solver(a, 0.1))[1][:, -6:]
    rates = []
    for fold in range(2):
        held = np.isin(labels, folds.held_out_classes(fold))
        x = centred(unit, unit[~held])
        visual = x[held] @ solver(x[~held], 1.0) @ latent[~held]
        distances = np.linalg.norm(visual[:, None] - latent[held], axis=2)
        hit = (distances < np.diag(distances)).sum(axis=0) < 10
        rates.append(np.mean([hit[labels[held] == c].mean() for c in set(labels[held])]))
    assert found["a2i_at_10"] == pytest.approx(np.mean(rates), abs=0.01)


@pytest.mark.parametrize(
    ("data", "level", "message"),
    [
        (DATA, "word", "words, class or instance"),
        (DATA.replace(sample_attributes=None), "instance", "no per-sample attributes"),
        (DATA.replace(class_names=[f"{n}.bird" for n in range(20)]), "words", "do not tell"),
    ],
)
def test_what_cannot_be_supervised_is_refused(data, level, message):
    with pytest.raises(InputError, match=message):
        supervise(data, level)


def test_a_mistyped_task_is_refused():
    with pytest.raises(InputError, match="not 'instanse'"):
        Retrieval("instanse")
    with pytest.raises(InputError, match="positive"):
        Retrieval("class", max_attributes=0)
