"""What a closed world says of itself: its forecast, its confidence and its blind spot."""

import dataclasses
import re

import numpy as np
import pytest
from hypothesis import given, strategies as st

from tests.model.models import DATA, fit_closed
from tests.synthetic import make_dataset
from zsl_jax import Dataset, InputError, ZslWarning
from zsl_jax.model import Expectation
from zsl_jax.world.confusion import Confusion, Contest
from zsl_jax.world.outcomes import DESCRIBED, Outcomes

pytestmark = pytest.mark.filterwarnings("ignore::zsl_jax.ZslWarning")


@pytest.fixture(scope="module")
def look_alikes():
    """Seen classes so far apart that the folds make no error, and two unseen near-twins."""
    random, signatures = np.random.default_rng(0), make_dataset(seed=1).attributes.round()
    signatures[19] = signatures[18] + 0.06 * np.eye(10)[0]
    labels = np.repeat(np.arange(20), [12] * 15 + [100] * 5)
    features = signatures[labels] @ random.normal(size=(10, 24))
    data = Dataset(features + random.normal(size=features.shape) / 5, labels, signatures, DATA.seen)
    return data, fit_closed(data, risk=0.05)


def test_confidence_keeps_the_margins_order_when_the_folds_make_no_error(look_alikes):
    data, model = look_alikes
    found = model.predict(data)
    assert min(model.expectation.accuracies) == 1
    wrong = np.array(found.predicted) != np.array(found.true_classes)
    assert wrong.mean() > 0.05 and len(set(found.confidence)) > 400
    assert model.calibrate(data, risk=0.05).certificate.coverage > 0.5
    assert wrong[found.accepted].mean() < 0.08


def test_the_forecast_names_look_alikes_before_any_sample_of_them(look_alikes):
    data, model = look_alikes
    assert set(model.forecast.pairs[0][:2]) == set(data.class_names[18:])
    assert model.forecast.low < model.forecast.accuracy < 0.95
    assert "taken for class_1" in str(model)


def test_the_forecasts_interval_holds_in_simulation():
    """Classes vary about the model's own rates as much as real ones do."""
    random, truth, held = np.random.default_rng(0), Confusion(np.array([0.02, 0.02])), []

    def contest(size):
        points = random.normal(size=(size, 4))
        distances = np.sum((points[:, None] - points) ** 2, axis=2) / 8
        rates = truth.rates(distances)
        return Contest(distances, np.array([random.dirichlet(4 * row + 1e-9) for row in rates]))

    for _ in range(100):
        folds, own = [contest(20) for _ in range(5)], contest(30)
        _, low, high = Confusion.fit(folds).interval(folds, own.distances, 100)
        held.append(low <= own.shares.diagonal().mean() <= high)
    assert 0.85 <= np.mean(held) < 1


def outcomes(confidence, correct, kinds, classes, samples):
    none, ones = np.zeros(len(kinds)), np.ones(len(kinds))
    return Outcomes(confidence, none, none > 0, correct, kinds.astype(int), classes, ones, samples)


@given(st.integers(0, 1000), st.floats(0.5, 0.99))
def test_tilting_keeps_the_total_and_gives_the_accuracy(seed, accuracy):
    random = np.random.default_rng(seed)
    confidence, chosen = random.random(300), np.arange(300) < 200
    before = outcomes(
        confidence, random.random(300) < confidence, chosen, np.arange(300) % 20, 10**6
    )
    after = before.tilt(DESCRIBED, accuracy)
    assert after.weight.sum() == pytest.approx(300)
    assert after.weight[:200] @ before.correct[:200] == pytest.approx(200 * accuracy)
    estimate = after.estimate(0.2)
    assert estimate.errors <= 0.2 * estimate.accepted + 1


def test_every_labelled_sample_is_counted(model):
    mixed = DATA.replace(train=np.zeros(len(DATA), bool))
    found = model.predict(mixed)
    wrong = found.accepted & (np.array(found.predicted) != np.array(found.labels))
    assert wrong.sum() > 20
    assert f"{found.accepted.sum()} are accepted, and {wrong.sum()} of those are wrong" in str(
        found
    )
    assert re.search(rf"stranger +{DATA.train.sum()} ", str(found))
    with pytest.warns(ZslWarning, match=f"Left out {DATA.train.sum()} labelled samples"):
        certified = model.calibrate(mixed, risk=0.3)
    assert "only if every sample is of a candidate" in certified.predict(mixed).basis


def test_accuracy_is_named_per_sample_and_per_class(model):
    test = DATA.test_set()
    right = np.array(model.predict(test).predicted) == np.array(test.class_names)[test.labels]
    rows = np.flatnonzero(right & (test.labels == 15))[:1].tolist() * 9
    features = np.asarray(test.features)[[*rows, rows[0]]]
    uneven = Dataset(
        features, [15] * 9 + [16], DATA.attributes, DATA.seen, class_names=DATA.class_names
    )
    assert "90.0% per sample, 50.0% per class" in str(model.predict(uneven))


def test_many_unfamiliar_samples_are_warned_of(model):
    with pytest.warns(ZslWarning, match="samples look unfamiliar"):
        model.predict(np.random.default_rng(0).normal(size=(50, 24)))


def test_it_calibrates_on_any_samples_with_labels_but_cannot_be_updated(model):
    test = DATA.test_set()
    features, labels = np.asarray(test.features), [test.class_names[row] for row in test.labels]
    certified = model.calibrate(features, labels=labels, risk=0.3)
    assert certified.certificate == model.calibrate(DATA, risk=0.3).certificate
    with pytest.raises(InputError, match="without --world=closed"):
        model.update(features, labels)


def test_a_few_lucky_answers_set_no_threshold():
    rank = np.arange(5000)
    lucky = outcomes(1 - rank / 5000, rank < 10, np.ones(5000), rank % 50, 5000)
    assert lucky.estimate(0.1).threshold is None


@pytest.mark.parametrize(
    ("accuracies", "verdict"),
    [
        ((0.40, 0.41, 0.42), "are near chance"),
        ((0.4, 0.6, 1.0), "cannot be told from chance"),
        ((0.7, 0.75, 0.8), None),
    ],
)
def test_folds_that_do_not_beat_guessing_are_called_so(model, accuracies, verdict):
    said = str(dataclasses.replace(model, expectation=Expectation(accuracies, 3.0, 0.2)))
    assert verdict in said if verdict else "guessing" not in said
