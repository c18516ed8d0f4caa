"""The threshold of a model that has learnt, of another aim, and of a batch of strangers."""

import warnings

import numpy as np
import pytest

from experiments.studies import stages
from experiments.studies.stream import Stream
from tests.synthetic import make_dataset
from tests.world.worlds import STREAM, open_model
from zsl_jax import InputError, ZslWarning, fit
from zsl_jax.world.outcomes import Outcomes
from zsl_jax.world.strangers import refuting_shares

pytestmark = pytest.mark.filterwarnings("ignore::zsl_jax.ZslWarning")
FEATURES = STREAM.features


def test_each_lesson_moves_the_threshold_and_forgetting_moves_it_back():
    model = open_model()
    adapted = model.adapt(FEATURES)
    lesson = STREAM.select(adapted.ask(FEATURES))
    taught = adapted.update(lesson.features, lesson.answers())
    assert len({model.threshold, adapted.threshold, taught.threshold}) == 3
    assert taught.forget(2).threshold == adapted.threshold
    assert adapted.forget(1).threshold == model.threshold


def test_learning_names_more_and_keeps_to_the_aim():
    data = make_dataset(seen=30, unseen=12, per_class=40, features=32, attributes=14, noise=1.0)
    random = np.random.default_rng(0)  # A table that is only roughly right leaves more to learn.
    stream = Stream.of(data.replace(attributes=data.attributes + 0.5 * random.random((42, 14))))
    found = stages.study(fit(stream.known, progress=False), stream, weighted=True)
    assert all(each["errors"] <= 0.15 * each["Coverage"] for each in found.values())
    assert found["20 labels"]["Useful"] > found["Fitted"]["Useful"] + 0.1


def test_another_risk_gives_the_threshold_of_a_fit_at_that_risk():
    model, strict = open_model(), fit(STREAM.known, strangers=0.3, risk=0.05, progress=False)
    lax = fit(STREAM.known, strangers=0.3, risk=0.2, progress=False)
    found = lax.predict(FEATURES, risk=0.05)
    np.testing.assert_array_equal(found.accepted, strict.predict(FEATURES).accepted)
    assert found.accepted.sum() < lax.predict(FEATURES).accepted.sum()
    with pytest.raises(InputError, match="risk"):
        model.predict(FEATURES, risk=5)


def test_a_certificate_serves_only_its_own_risk():
    sure = open_model().calibrate(FEATURES, labels=STREAM.answers(), risk=0.2)
    assert "Certified" in sure.predict(FEATURES, risk=0.2).basis
    with pytest.warns(ZslWarning, match="is for a risk of 0.2"):
        assert "Certified" not in sure.predict(FEATURES, risk=0.1).basis


def test_a_batch_of_mostly_strangers_raises_the_threshold_and_says_so():
    model, strangers = open_model(), np.flatnonzero(STREAM.kinds == "stranger")
    batch = FEATURES[np.append(strangers, np.flatnonzero(STREAM.kinds != "stranger")[::8])]
    with pytest.warns(ZslWarning, match="of this batch look like strangers"):
        found = model.predict(batch)
    assert found.accepted.sum() < np.sum(found.confidence >= model.threshold)
    for usual in (FEATURES, FEATURES[STREAM.kinds == "described"]):
        with warnings.catch_warnings(action="error", category=ZslWarning):
            model.predict(usual)


def answers(kinds, contrast, random):
    unfamiliar = np.clip(0.3 + contrast * (kinds == 2) + 0.1 * random.normal(size=len(kinds)), 0, 1)
    return 1 - unfamiliar, unfamiliar, kinds == 0


@pytest.mark.parametrize(("contrast", "share"), [(0.5, 0.6), (0.5, 0.2), (0.0, 0.0)])
def test_the_share_of_strangers_is_recovered_where_they_stand_out(contrast, share):
    random, classes = np.random.default_rng(0), np.arange(6000) % 60
    kinds = classes % 3
    outcomes = Outcomes(
        *answers(kinds, contrast, random), kinds < 2, kinds, classes, np.ones(6000), 6000
    ).with_shares(np.array([0.4, 0.4, 0.2]))
    batch = random.choice(3, 2000, p=[(1 - share) / 2, (1 - share) / 2, share])
    found = refuting_shares(outcomes, *answers(batch, contrast, random))
    assert found[-1] == pytest.approx(share, abs=0.04) if share > 0.5 else found is None


def test_adapting_does_not_run_away_on_classes_that_overlap():
    data = make_dataset(seen=30, unseen=8, per_class=40, features=32, attributes=14, noise=1.5)
    stream = Stream.of(data, strangers=np.zeros(0, int))
    model = fit(stream.known, risk=0.3, progress=False)
    adapted = model.adapt(stream.features)
    before, after = (each.predict(stream.features).accepted.mean() for each in (model, adapted))
    assert adapted.judge.inbox.stranger_shift == 0 and after > 0.8 * before > 0


def test_it_does_not_adapt_where_the_folds_found_that_harmful():
    data = make_dataset(seen=30, unseen=12, per_class=40, features=32, attributes=14, noise=2.5)
    model = fit(data, progress=False)
    with pytest.warns(ZslWarning, match="clusters did not follow the classes"):
        assert model.adapt(data) is model


def test_where_the_table_says_nothing_it_asks_for_labels_and_takes_them():
    random = np.random.default_rng(0)
    known = STREAM.known.replace(attributes=random.random(STREAM.known.attributes.shape))
    model = fit(known, progress=False).adapt(FEATURES)
    assert "descriptions will hardly name" in str(model)
    assert "They may be there all the same" in str(model)
    described = STREAM.select(STREAM.kinds == "described")
    lesson = described.select(np.unique(described.labels, return_index=True)[1])
    taught = model.update(lesson.features, lesson.answers())
    assert described.accuracy(taught.predict(described.features), "described") > 0.5
