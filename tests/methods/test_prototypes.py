import jax
import numpy as np
import pytest
from scipy import linalg, special

from tests.synthetic import make_dataset, unseen_task
from zsl_jax import Dataset, Fitted, Folds, get_method, learn_confidence, load, selective, sweep

METHOD = get_method("prototypes", shrinkage=0.7, error_weight=0.6, hubness=0.4)


def fitted(method, data):
    problem = Folds(data, 2).problem(method.preparation)
    params, info = jax.jit(type(method).fit)(method, jax.random.key(0), problem)
    assert info.finite
    return Fitted(method=method, params=params, preprocessing=problem.preprocessing)


def unit(rows):
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)


def reference(method, data):
    """In float64 from the samples, with d × d matrices and a refit for each class left out."""
    train, (features, _, candidates) = data.training_set(), unseen_task(data, float)
    samples = unit(np.asarray(train.features, float))
    samples, features = samples - samples.mean(0), unit(features) - samples.mean(0)
    classes = range(len(train.attributes))
    means = np.stack([samples[train.labels == c].mean(0) for c in classes])
    scale, within = np.sum(samples**2) / samples.shape[1], samples - means[train.labels]
    root = linalg.sqrtm(samples.T @ samples / scale + 1e-3 * np.eye(samples.shape[1]))
    whiten = linalg.inv(linalg.sqrtm(within.T @ within / scale + method.shrinkage * root))
    projection = whiten @ linalg.orth((means @ whiten).T, 1e-6)
    means, features = means @ projection, features @ projection

    seen, new = (
        np.sign(a) * np.abs(a) ** method.attribute_power
        for a in (train.attributes, candidates.attributes)
    )
    seen, new = unit(seen - seen.mean(0)), unit(new - seen.mean(0))

    def regress(queries, rows):
        def kernel(a):
            return np.exp(-method.kernel_decay * ((a[:, None] - seen[rows]) ** 2).sum(2))

        ridge = method.kernel_ridge * method.kernel_decay * np.eye(len(rows))
        return kernel(queries) @ np.linalg.solve(kernel(seen[rows]) + ridge, means[rows])

    errors = np.vstack([means[c] - regress(seen[[c]], np.delete(classes, c)) for c in classes])
    spread = errors.T @ errors / np.mean(np.sum(errors**2, axis=0))
    metric = linalg.inv(linalg.sqrtm(np.eye(len(spread)) + method.error_weight * spread))
    prototypes = unit(regress(new, list(classes)) @ metric)
    hubs = special.logsumexp(10 * unit(means @ metric) @ prototypes.T, 0, 1 / len(means)) / 10
    return unit(features @ metric) @ prototypes.T - method.hubness * hubs


def one_image_classes():
    data = make_dataset()
    first = np.isin(np.arange(len(data)), np.unique(data.labels, return_index=True)[1])
    return data.select(first | ~data.train)


def signed_attributes():
    data = make_dataset()
    return data.replace(attributes=data.attributes - 0.5)


@pytest.mark.parametrize(
    "make",
    [
        make_dataset,
        signed_attributes,
        one_image_classes,
        lambda: make_dataset(seen=4),
        lambda: make_dataset(seen=40),
    ],
    ids=["plain", "signed", "one image a class", "four classes", "more classes than features"],
)
def test_scores_equal_a_plain_reference(make):
    data = make()
    features, _, candidates = unseen_task(data)
    scores = fitted(METHOD, data).score(features, candidates)
    np.testing.assert_allclose(scores, reference(METHOD, data), atol=2e-3)


def test_a_thousand_classes():
    data = make_dataset(seen=1000, per_class=2)
    features, labels, candidates = unseen_task(data)
    assert np.mean(fitted(METHOD, data).decide(features, candidates).predicted == labels) > 0.9


def test_the_units_of_features_and_attributes_are_irrelevant():
    data = make_dataset()
    scaled = Dataset(data.features * 1e4, data.labels, data.attributes * 100, data.seen)
    scores = [fitted(METHOD, each).score(*unseen_task(each)[::2]) for each in (data, scaled)]
    np.testing.assert_allclose(*scores, atol=1e-3)


@pytest.mark.filterwarnings("ignore::zsl_jax.ZslWarning")
def test_it_meets_its_floors_on_birds(real_data):
    data = load(real_data / "cub-resnet")
    folds, (features, labels, candidates) = Folds(data), unseen_task(data)
    tuned = sweep(get_method("prototypes"), folds, {"shrinkage": (0.1, 1, 10)}, progress=False)
    decision = learn_confidence(tuned).decide(features, candidates)
    correct = decision.predicted == labels
    assert correct.mean() >= 0.63
    assert selective.aurcc(decision.confidences["confidence"], correct) <= 0.18
