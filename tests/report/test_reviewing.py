"""What the review page asks for."""

import numpy as np
import pytest

from experiments.studies import asking
from tests.world.worlds import STREAM, open_model
from zsl_jax.model.asking import agenda as plan_of
from zsl_jax.model.inputs import read_for

pytestmark = pytest.mark.filterwarnings("ignore::zsl_jax.ZslWarning")


def agenda(model, features):
    samples = read_for(model, features)
    return plan_of(model, samples, model.predict(features).probabilities)


def test_the_first_cards_stand_for_the_doubtful_clusters_of_classes_without_samples():
    model, random = open_model(), np.random.default_rng(0)
    trained, described = (np.flatnonzero(model.kinds == kind) for kind in ("trained", "described"))
    # The likeliest class and its probability. The last are sure answers and sure strangers.
    beliefs = [(described[0], 0.5), (described[1], 0.1), (trained[0], 0.5)]
    beliefs += [(described[2], 0.999), (described[3], 0.001)]
    clusters = np.arange(5).repeat(40)
    features = np.eye(32)[clusters] + 0.02 * random.normal(size=(200, 32))
    probabilities = np.zeros((200, len(model.kinds) + 1))
    for row, cluster in enumerate(clusters):
        column, share = beliefs[cluster]
        probabilities[row, [column, -1]] = share, 1 - share
    plan = plan_of(model, read_for(model, features), probabilities)
    assert clusters[plan.teaching[:3]].tolist() == [0, 1, 2]


def test_the_launchers_rules_start_alike_and_then_part(monkeypatch):
    monkeypatch.setattr(asking, "LABELS", (0, 5))
    before, after = np.stack([*asking.curves(open_model(), STREAM, seed=0).values()], axis=1)
    assert len(np.unique(before, axis=0)) == 1 < len(np.unique(after, axis=0))


@pytest.mark.parametrize("count", [1, 2, 60])
def test_a_small_inbox_leaves_half_to_teach(count):
    plan = agenda(open_model(), STREAM.features[:count])
    assert sorted(plan.teaching) == list(range(count)) and plan.batch == count // 2
    assert set(plan.teaching[count - plan.batch :]) == set(plan.random[: plan.batch])


def test_teaching_and_shuffling_leave_the_batch_as_it_was():
    model, features = open_model(), STREAM.features
    before = agenda(model, features)
    lesson = STREAM.select(rows := before.teaching[:5])
    taught = model.update(lesson.features + 1e-4, lesson.answers())
    after = agenda(taught, features[::-1])
    assert set(np.flatnonzero(after.learnt[::-1])) == set(rows)
    batch, later = (plan.random[: plan.batch] for plan in (before, after))
    assert np.array_equal(features[batch], features[::-1][later])
    assert not agenda(model, STREAM.known.features[:9]).random.size


def test_ask_gives_one_row_of_each_event_first():
    events = np.arange(len(STREAM.features)) // 4
    rows = open_model().ask(STREAM.features, 10**6, events=events)
    assert len(set(events[rows[: events.max() + 1]])) == events.max() + 1
    assert sorted(rows) == list(range(len(events)))
