"""From a table and an inbox, with no trained class."""

import functools
import re

import numpy as np
import pytest

from experiments.studies import cold_start
from tests.model.test_losses import contents
from tests.synthetic import make_dataset
from zsl_jax import InputError, Model, fit
from zsl_jax.cli import run
from zsl_jax.data.rows import unit_rows
from zsl_jax.io.tables import layout
from zsl_jax.world.neighbourhood import Neighbourhood

pytestmark = pytest.mark.filterwarnings("ignore::zsl_jax.ZslWarning")
DATA = make_dataset(seen=10, unseen=5, per_class=30, features=48, attributes=14, noise=1.0)
INBOX, TRUTH = cold_start.inbox_of(DATA, 15, seed=0)


@functools.cache
def adapted():
    return fit(INBOX).adapt(INBOX)


def asked_twice(model, inbox, truth, count=15):
    for _ in range(2):
        rows = model.ask(inbox, count)
        model = model.update(inbox.select(rows), truth[rows])
    return model


def named_and_wrong(model, samples, truth):
    found = model.predict(samples)
    right = np.array(found.predicted, object) == truth
    return np.mean(found.accepted & right), np.mean(found.accepted & ~right)


def test_it_accepts_nothing_until_labels_bear_it_out_and_says_what_to_do():
    assert not adapted().predict(INBOX).accepted.any()
    assert "label about two samples for each class" in str(adapted())


def test_two_labels_a_class_name_most_of_the_inbox_and_of_later_samples():
    model = asked_twice(adapted(), INBOX, TRUTH)
    later = DATA.select(~np.isin(DATA.ids, INBOX.ids))
    for samples, truth in ((INBOX, TRUTH), (later.features, later.classes)):
        named, wrong = named_and_wrong(model, samples, truth)
        assert named > 0.7 and wrong < 0.1 * (named + wrong)
    assert "labels that test each other" in str(model)


def test_it_answers_one_sample_as_in_a_batch_and_after_saving(tmp_path):
    model = asked_twice(adapted(), INBOX, TRUTH)
    model.save(tmp_path / "model")
    alone = Model.load(tmp_path / "model").predict(INBOX.features[7:8]).probabilities
    np.testing.assert_allclose(alone[0], model.predict(INBOX).probabilities[7], atol=1e-4)


def test_it_never_asks_twice_and_a_forgotten_lesson_leaves_nothing(tmp_path):
    first = adapted().ask(INBOX, 30)
    taught = adapted().update(INBOX.select(first), TRUTH[first])
    assert len(set(first)) == 30 and not set(first) & set(taught.ask(INBOX, len(INBOX)))
    assert contents(taught.forget(2), tmp_path / "a") == contents(adapted(), tmp_path / "b")
    with pytest.raises(InputError, match="count must be a whole number"):
        taught.ask(INBOX, 0)


@pytest.mark.parametrize("seed", range(3))
def test_clusters_that_follow_the_camera_earn_no_trust(seed):
    random = np.random.default_rng(seed)
    cameras = 4 * np.std(INBOX.features) * random.normal(size=(25, 48))
    inbox = INBOX.replace(features=INBOX.features + cameras[random.integers(25, size=len(INBOX))])
    named, wrong = named_and_wrong(asked_twice(fit(inbox).adapt(inbox), inbox, TRUTH), inbox, TRUTH)
    assert wrong <= max(0.15 * (named + wrong), 0.02)


def test_strangers_in_the_inbox_are_refused():
    listed = INBOX.replace(
        attributes=INBOX.attributes[:11], class_names=INBOX.class_names[:11], seen=INBOX.seen[:11]
    )
    truth = np.where(np.isin(TRUTH, listed.class_names), TRUTH, "(none)")
    model = asked_twice(fit(listed).adapt(listed), listed, truth, count=25)
    named, wrong = named_and_wrong(model, listed, truth)
    assert named > 0.4 and wrong < 0.12 * (named + wrong)


def test_frames_of_one_event_do_not_vouch_for_each_other():
    random, rows = np.random.default_rng(0), np.arange(0, len(INBOX), 25).repeat(4)
    frames = INBOX.select(np.arange(len(rows))).replace(
        features=INBOX.features[rows] + 0.01 * random.normal(size=(len(rows), 48)), events=rows
    )
    labels = random.permutation(INBOX.class_names * 2)[: len(rows) // 4].repeat(4)
    assert not adapted().update(frames, labels).predict(INBOX).accepted.any()


@pytest.mark.parametrize("shots", [1, 3])
def test_a_few_samples_a_class_are_enough_to_fit(shots):
    train = np.zeros(len(DATA), bool)
    for label in range(15):
        train[np.flatnonzero(DATA.labels == label)[:shots]] = True
    data = DATA.replace(seen=np.ones(15, bool), train=train)
    found = fit(data).adapt(data).predict(data)
    assert np.mean(np.array(found.predicted) == DATA.classes[~train]) > 0.85


def test_attributes_find_a_class_that_has_no_label():
    rows = np.flatnonzero(np.isin(TRUTH, INBOX.class_names[:13]))[::4]
    found = adapted().update(INBOX.select(rows), TRUTH[rows]).predict(INBOX)
    own, columns = ~np.isin(TRUTH, TRUTH[rows]), found.probabilities[:, 13:15]
    best = np.array(INBOX.class_names[13:])[columns.argmax(axis=1)]
    assert np.mean(best[own] == TRUTH[own]) > 0.7  # Guessing gives a half.


def test_the_commands_take_data_with_blank_classes(tmp_path, capsys):
    (data := tmp_path / "data").mkdir()
    layout.write(INBOX, data)
    rows, model = adapted().ask(INBOX, 40), tmp_path / "model"
    lines = [f"{INBOX.ids[row]},{TRUTH[row]}" for row in rows]
    (tmp_path / "labels.csv").write_text("\n".join(["id,class", *lines]))
    for command in (
        f"fit {data} --out={model}",
        f"adapt {model} {data} --out={model}",
        f"update {model} {data} --labels={tmp_path}/labels.csv --out={model}",
        f"predict {model} {data} --risk=0.2 --out={tmp_path}/a.csv --html={tmp_path}/a.html",
    ):
        assert run(command.split()) == 0
    assert "aims at an error rate of at most 20%" in capsys.readouterr().out


def of_first_classes(count):
    own = np.isin(TRUTH, names := INBOX.class_names[:count])
    table = {"attributes": INBOX.attributes[:count], "seen": INBOX.seen[:count]}
    return INBOX.select(own).replace(class_names=names, **table), TRUTH[own]


def test_a_short_table_asks_for_labels_enough_to_test_each_other():
    assert "for each class, and at least 10 in all" in str(fit(of_first_classes(3)[0]))
    assert "labels of one class cannot test each other" in str(fit(of_first_classes(1)[0]))


def test_it_says_what_it_accepts_before_labels_test_each_other():
    inbox, truth = of_first_classes(2)
    model = fit(inbox).update(inbox.select(range(9)), truth[:9])
    assert model.predict(inbox).accepted.any() and "it is 90% sure of" in str(model)


def test_it_lists_its_lessons_in_order_and_speaks_of_no_trained_classes():
    model = asked_twice(adapted(), INBOX, TRUTH)
    assert re.findall(r"Lesson (\d)", str(model)) == ["1", "2", "3"]
    again = str(model.adapt(INBOX))
    assert "are of listed classes, and" in again and "trained classes" not in again


def test_a_search_for_an_attribute_suggests_what_it_can_find():
    with pytest.raises(InputError, match=r"too few samples to learn any attribute\. Try 'class "):
        adapted().search(INBOX, INBOX.attribute_names[0])


def test_the_spreading_solves_its_linear_system():
    centred = np.asarray(INBOX.features, np.float32) - np.mean(INBOX.features[:], 0, np.float32)
    own, seeds = Neighbourhood.of(centred), np.eye(len(centred), 3)
    points = unit_rows(centred @ own.basis @ own.whitening)
    cosines = points @ points.T - 3 * np.eye(len(points))
    links = np.where(cosines >= np.sort(cosines)[:, [-7]], cosines**3, 0)
    links = links + links.T
    graph = 0.9 * links / np.sqrt(np.outer(links.sum(axis=0), links.sum(axis=0)))
    whole = np.linalg.solve(np.eye(len(graph)) - graph, seeds)
    wanted = whole - np.linalg.matrix_power(graph, 21) @ whole  # It stops after 20 steps.
    np.testing.assert_allclose(own.spread(seeds), wanted, atol=1e-4)


def test_noise_and_broken_readings_are_refused():
    noise = np.random.default_rng(0).normal(size=(100, 48))
    assert not asked_twice(adapted(), INBOX, TRUTH).predict(noise).accepted.any()
    inbox = INBOX.replace(feature_names=[f"s{number}" for number in range(48)])
    rows = np.array(inbox.features[:2])
    rows[0, 3], rows[1, 5] = 1e4, np.nan
    found = asked_twice(fit(inbox).adapt(inbox), inbox, TRUTH).predict(rows)
    assert found.reason == ("broken reading: s3", "missing reading: s5")
