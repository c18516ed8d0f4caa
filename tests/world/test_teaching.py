"""Teaching is safe: wrong labels are refused, and a lesson can be taken back."""

import numpy as np
import pytest

from experiments.studies.field import harm
from tests.model.models import answers
from tests.synthetic import make_dataset
from tests.world.worlds import DATA, STREAM, open_model, samples_of
from zsl_jax import InputError, Model, ZslWarning
from zsl_jax.data import ClassTable
from zsl_jax.data.events import Spacing
from zsl_jax.world.examples import Examples

pytestmark = pytest.mark.filterwarnings("ignore::zsl_jax.ZslWarning")
FEATURES, ANSWERS = STREAM.features, STREAM.answers()
DESCRIBED = "species 30"


@pytest.fixture
def model():
    return open_model()


def test_a_correct_label_costs_the_other_classes_little(model):
    assert harm(model, STREAM, np.array(model.predict(FEATURES).predicted, object)) < 0.02


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        (slice(200, 260), "labels of other samples"),
        (slice(11, 71), "shifted by one: each names the row before"),
        (slice(9, 69), "shifted by one: each names the row after"),
    ],
)
def test_labels_that_contradict_the_model_wholesale_are_refused(model, rows, cause):
    with pytest.raises(InputError, match=f"do not fit these samples.*{cause}"):
        model.update(FEATURES[:80], dict(zip(map(str, range(10, 70)), ANSWERS[rows], strict=True)))


def test_corrections_of_errors_alone_are_taken(model):
    wrong = np.flatnonzero(~STREAM.outcomes(model.predict(FEATURES))[1])
    taught = model.update(FEATURES[wrong], [ANSWERS[row] for row in wrong])
    assert len(taught.judge.ledger.labels) == len(wrong) > 50


def test_a_lesson_is_listed_and_forgetting_it_restores_every_answer(model, tmp_path):
    first = model.update(samples_of(DESCRIBED, 2), [DESCRIBED] * 2)
    first.update(samples_of("species 31", 3), ["quagga"] * 3, new="quagga").save(tmp_path / "m")
    both = Model.load(tmp_path / "m")
    assert "Lesson 1    2 labelled 'species 30'\nLesson 2    3 labelled 'quagga'" in str(both)
    for after, wanted in (
        (both.forget(2), first),
        (both.forget("Quagga"), first),
        (both.forget("2").forget(DESCRIBED), model),
    ):
        np.testing.assert_equal(*(answers(m.predict(FEATURES[:40])) for m in (after, wanted)))
    with pytest.raises(InputError, match="taught no class or lesson '3'"):
        both.forget(3)


@pytest.mark.parametrize("saved", [np.float16, lambda values: values.round(3)])
def test_taught_samples_are_recognised_after_rounding(model, saved):
    taught = model.update(FEATURES[:30], ANSWERS[:30])
    assert taught.update(saved(FEATURES[:30]), ANSWERS[:30]) is taught
    with pytest.warns(ZslWarning, match="Left out 30 labelled samples that an update has used"):
        sure = taught.calibrate(saved(FEATURES), labels=ANSWERS, risk=0.2)
    assert sure.certificate.samples <= len(FEATURES) - 30


def test_a_batch_whose_errors_were_taught_cannot_be_certified_on(model):
    wrong = np.flatnonzero(~STREAM.outcomes(model.predict(FEATURES))[1])[:10]
    taught = model.update(FEATURES[wrong], [ANSWERS[row] for row in wrong])
    with pytest.raises(InputError, match="An update has used 10 of these samples"):
        taught.calibrate(FEATURES, labels=ANSWERS)


def test_labels_that_agree_among_themselves_overrule_wrong_descriptions(model):
    names = model.candidates.class_names[30:]
    table = ClassTable(names, DATA.attribute_names, np.roll(model.candidates.attributes[30:], 1, 0))
    own = STREAM.kinds == "described"
    taught = model.update(FEATURES[own], STREAM.labels[own].tolist(), classes=table)
    assert STREAM.accuracy(taught.predict(FEATURES), "described") > 0.8


def test_a_number_that_is_a_class_and_a_lesson_must_be_spelt_out(model):
    taught = model.update(FEATURES[:1], ["2"], new="2").update(FEATURES[1:2], ANSWERS[1:2])
    with pytest.raises(InputError, match="is a class and a lesson"):
        taught.forget("2")
    left = [taught.forget(each).judge.ledger.lessons for each in ("class 2", "lesson 2", 2)]
    assert left == [(2,), (1,), (1,)]


def test_training_samples_are_known_when_embedded_anew():
    data = make_dataset(features=200, noise=2.0)
    training, others = data.training_set(), np.asarray(data.test_set().features)
    examples = Examples.of(training, np.zeros((15, 200)))
    spacing = Spacing.of(training.features, training.labels)
    anew = training.features * np.random.default_rng(0).normal(1, 0.02, training.features.shape)
    assert examples.was_fitted_on(anew, spacing).all()
    assert not examples.was_fitted_on(others, spacing).any()
