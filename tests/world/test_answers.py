import dataclasses

import numpy as np
import pytest

from tests.model.models import answers
from tests.model.test_file import members, npy, rewritten
from tests.synthetic import make_dataset
from tests.world.worlds import DATA, GRID, STREAM, open_model, samples_of
from zsl_jax import InputError, Model, ZslWarning, fit, get_method, with_transduction
from zsl_jax.data import ClassTable
from zsl_jax.data.class_sets import rows_of
from zsl_jax.data.names import positions
from zsl_jax.io.labels import near_misses
from zsl_jax.selective import auroc

pytestmark = pytest.mark.filterwarnings("ignore::zsl_jax.ZslWarning")
FEATURES, ANSWERS = STREAM.features, STREAM.answers()
STRANGER, DESCRIBED, TRAINED = "species 31", "species 30", "species 0"


@pytest.fixture
def model():
    return open_model()


def test_one_distribution_tells_the_three_kinds(model):
    found, is_stranger = model.predict(FEATURES), STREAM.kinds == "stranger"
    np.testing.assert_allclose(found.probabilities.sum(axis=1), 1)
    np.testing.assert_array_equal(found.confidence, found.probabilities[:, :-1].max(axis=1))
    assert min(STREAM.accuracy(found, kind) for kind in ("trained", "described")) > 0.85
    assert auroc(found.unfamiliar, is_stranger) > 0.85
    assert len(set(found.confidence)) > 0.99 * len(found)


def test_each_refusal_has_a_reason_and_each_answer_a_shortlist(model):
    twin = DATA.attributes[[30]] + 1e-3
    table = ClassTable(
        (DESCRIBED, "twin"), DATA.attribute_names, np.vstack([DATA.attributes[30], twin])
    )
    strict = model.with_classes(table).calibrate(FEATURES, labels=ANSWERS, risk=0.05)
    assert strict.threshold > 0.5  # which neither twin can reach
    found = strict.predict(FEATURES)
    assert [not reason for reason in found.reason] == found.accepted.tolist()
    reasons = np.array(found.reason)
    assert np.mean(np.char.startswith(reasons[STREAM.labels == DESCRIBED], "torn between")) > 0.9
    assert np.mean(reasons[STREAM.kinds == "stranger"] == "unfamiliar") > 0.5
    assert all(found.shortlist) and ("(none)",) in found.shortlist


def test_things_of_another_kind_and_blanks_are_refused_at_any_threshold(model):
    odd = np.vstack([np.zeros(32), np.ones(32), np.random.default_rng(0).normal(size=(50, 32))])
    lax = model.calibrate(np.vstack([FEATURES, odd]), labels=ANSWERS + ["(none)"] * 52, risk=0.9)
    found = lax.predict(odd)
    assert not found.accepted.any()
    known = lax.predict(FEATURES)
    np.testing.assert_array_equal(known.accepted, known.confidence > known.unfamiliar)
    assert lax.certificate.accepted == known.accepted.sum()
    assert found.reason == ("blank",) * 2 + ("unfamiliar",) * 50 and set(found.predicted) == {""}
    assert (found.unfamiliar == 1).all()


def test_a_sample_alone_is_answered_as_in_a_batch(model):
    alone, together = model.predict(FEATURES[300]), model.predict(FEATURES)
    np.testing.assert_allclose(alone.probabilities[0], together.probabilities[300], rtol=1e-4)
    few = model.predict(FEATURES[300:302])
    np.testing.assert_array_equal(few.probabilities[0], together.probabilities[300])


def test_expecting_more_strangers_multiplies_their_odds(model):
    fewer = fit(STREAM.known, strangers=0.1, risk=0.2, grid=GRID, progress=False)
    more, less = (each.predict(samples_of(STRANGER)).unfamiliar for each in (model, fewer))
    kept = less < 0.999
    ratios = (more / (1 - more))[kept] / (less / (1 - less))[kept]
    np.testing.assert_allclose(ratios, (0.3 / 0.7) / (0.1 / 0.9), rtol=1e-3)
    assert fewer.estimate.coverage > model.estimate.coverage


def test_a_certificate_counts_every_sample_and_strangers_as_errors(model):
    certified = model.calibrate(FEATURES, labels=STREAM.labels.tolist(), risk=0.1)
    found, certificate = certified.predict(FEATURES), certified.certificate
    wrong = found.accepted & ~STREAM.outcomes(found)[1]
    assert (certificate.samples, certificate.errors) == (len(FEATURES), wrong.sum())
    *kinds, whole = certified.calibration.kinds
    assert (whole.accepted, whole.errors) == (certificate.accepted, certificate.errors)
    for kind in kinds:
        assert kind.errors == wrong[STREAM.kinds == kind.name].sum()
        assert kind.coverage == found.accepted[STREAM.kinds == kind.name].mean()
    assert len(certified.calibration.classes) == 42
    held = [truth in names for truth, names in zip(ANSWERS, found.shortlist, strict=True)]
    assert np.mean(held) >= 0.9


def test_false_certificates_stay_within_their_bound(model):
    """The stream is the population, so each threshold's true risk is known."""
    found = model.predict(FEATURES)
    confidence, right = STREAM.outcomes(found)
    confidence = confidence * (confidence > found.unfamiliar)
    random, false = np.random.default_rng(0), []
    for _ in range(60):
        drawn = STREAM.select(random.integers(len(FEATURES), size=250))
        certified = model.calibrate(
            drawn.features, labels=drawn.answers(), risk=0.15, confidence=0.8
        )
        assert certified.certificate.certified
        false.append(np.mean(~right[certified.certificate.accepts(confidence)]) > 0.15)
    assert np.mean(false) <= 0.2


def test_a_mistyped_label_is_reported_and_is_no_stranger(model):
    with pytest.raises(InputError, match="'speces 0' is not a class, but is nearly 'species 0'"):
        model.calibrate(FEATURES, labels=["speces 0", *ANSWERS[1:]])
    with pytest.raises(InputError, match="None of the labels '0', '1' is a class"):
        model.calibrate(FEATURES[:2], labels=["0", "1"])


@pytest.mark.parametrize(
    ("label", "name", "near"),
    [
        ("cardnal", "cardinal", True),
        ("cradinal", "cardinal", True),
        ("Black-footed Albatross", "001.Black_footed_Albatross", True),
        ("003.Laysan_Albatross", "002.Laysan_Albatross", True),
        ("none", "(none)", True),
        ("CARDINAL", "cardinal", False),  # It is that class.
        ("fault 12", "fault 13", False),
        ("12", "13", False),
        ("Yellow-billed Cuckoo", "Black-billed Cuckoo", False),
        ("cat", "rat", False),
    ],
)
def test_what_is_nearly_a_name(label, name, near):
    assert near_misses([label], [name]) == ({label: name} if near else {})


def test_samples_move_a_described_class_and_void_the_certificate(model):
    wrong = ClassTable((DESCRIBED,), DATA.attribute_names, DATA.attributes[[33]])
    misled = model.with_classes(wrong).calibrate(FEATURES, labels=ANSWERS, risk=0.5)
    with pytest.warns(ZslWarning, match="certificate is void"):
        taught = misled.update(samples_of(DESCRIBED, 10), [DESCRIBED] * 10)
    rest, column = samples_of(DESCRIBED)[10:], misled.candidates.class_names.index(DESCRIBED)
    before, after = (
        each.predict(rest).probabilities[:, column].mean() for each in (misled, taught)
    )
    assert before < 0.1 and after > 0.5
    assert (taught.certificate, taught.calibration) == (None, None)


def test_none_teaches_strangers_and_a_new_class_needs_the_users_word(model):
    found = model.predict(FEATURES)
    strangers = np.unique(STREAM.labels[STREAM.kinds == "stranger"])
    name = min(strangers, key=lambda name: found.unfamiliar[STREAM.labels == name].mean())
    shown, rest = samples_of(name, 5), samples_of(name)[5:]
    wary = model.update(shown, ["(None)"] * 5)
    assert wary.predict(rest).unfamiliar.mean() > model.predict(rest).unfamiliar.mean() + 0.2
    with pytest.raises(InputError, match="--new=NAME"):
        model.update(shown, ["quagga"] * 5)
    grown = model.update(shown, ["quagga"] * 5, new=["quagga"])
    assert np.mean(np.array(grown.predict(rest).predicted) == "quagga") > 0.8
    assert (
        grown.update(shown, ["(none)"] * 5).candidates.class_names == model.candidates.class_names
    )
    assert "quagga" in grown.with_classes(ClassTable.of(STREAM.known)).candidates.class_names


def test_a_sample_counts_once_under_its_latest_label(model):
    def probabilities(each):
        return each.predict(FEATURES[:50]).probabilities

    samples, labels = samples_of(DESCRIBED, 2), [DESCRIBED] * 2
    once = model.update(samples, labels)
    for again in (
        once.update(samples.astype("f"), labels),
        model.update(np.vstack([samples, samples]), labels * 2),
        model.update(samples, [TRAINED, "(none)"]).update(samples, labels),
        once.update(STREAM.known),
    ):
        np.testing.assert_allclose(probabilities(again), probabilities(once), atol=1e-4)
    assert once.update(samples, labels) is once
    gained = model.update(samples_of(TRAINED, 3), [TRAINED] * 3).judge.examples
    assert gained.counts[0] == model.judge.examples.counts[0] + 3


def test_calibration_knows_what_the_model_has_learnt_from(model):
    taught = model.update(FEATURES[:7], ANSWERS[:7])
    features = np.vstack([FEATURES, STREAM.known.features[:3]])
    with pytest.warns(ZslWarning, match="Left out 3 labelled samples that the model was fitted on"):
        certified = taught.calibrate(features, labels=[None] * 7 + ANSWERS[7:] + [TRAINED] * 3)
    assert certified.certificate.samples == len(FEATURES) - 7


@pytest.mark.parametrize(
    ("samples", "labels", "message"),
    [
        (FEATURES[:2], None, "No sample has a label"),
        (FEATURES[:2], [TRAINED], "1 labels for 2 samples"),
        (FEATURES[:2], [0, 1], "A label is a class's name"),
        (FEATURES[:2], {"7": TRAINED}, "ids that no sample has"),
        (FEATURES[[0, 0]], [TRAINED, DESCRIBED], "are the same, but"),
        (np.zeros((1, 32)), [TRAINED], "Blank samples"),
    ],
)
def test_a_bad_update_is_refused(model, samples, labels, message):
    with pytest.raises(InputError, match=message):
        model.update(samples, labels)


def test_a_table_adds_and_edits_rows_and_all_others_stay(model):
    table, before = ClassTable.of(DATA), model.candidates
    added = model.with_classes(rows_of(table, np.arange(42) == 31))
    assert added.candidates.class_names == (*before.class_names, STRANGER)
    assert np.mean(np.array(added.predict(samples_of(STRANGER)).predicted) == STRANGER) > 0.8
    row = ClassTable((DESCRIBED,), DATA.attribute_names, DATA.attributes[[33]])
    edited = model.with_classes(row).candidates
    assert edited.class_names == before.class_names
    assert np.flatnonzero((edited.attributes != before.attributes).any(axis=1)).tolist() == [30]
    assert model.with_classes(rows_of(ClassTable.of(STREAM.known), np.arange(36) % 2 == 0)) is model


@pytest.mark.parametrize("form", ["{}", "Taxon\n{}", "seen at,taxon\n{pairs}"])
def test_only_narrows_the_candidates_to_a_list(model, tmp_path, form):
    kept = model.candidates.class_names[1:]
    pairs = "\n".join(f"site {len(name)},{name.upper()}" for name in kept)
    (path := tmp_path / "region.txt").write_text(form.format("\n".join(kept), pairs=pairs))
    found = model.predict(samples_of(TRAINED), only=path)
    assert found.candidates == kept and found.unfamiliar.mean() > 0.7
    np.testing.assert_equal(answers(found), answers(model.predict(samples_of(TRAINED), only=kept)))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("speces 1\nspecies 2", "no class 'speces 1'. Did you mean"),
        ("species 2\nyeti", "no class 'yeti'"),
        ("yeti\nnessie", "lists none of the model's classes"),
    ],
)
def test_a_list_with_an_unknown_class_is_refused(model, tmp_path, text, message):
    (path := tmp_path / "region.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        model.with_classes(only=path)


def test_a_saved_world_answers_the_same(model, tmp_path):
    taught = model.update(FEATURES[:3], ["quagga", "(none)", TRAINED], new="quagga")
    taught = taught.calibrate(FEATURES[3:], labels=ANSWERS[3:], risk=0.2)
    taught.save(path := tmp_path / "model")
    loaded = Model.load(path)
    assert (str(loaded), loaded.calibration) == (str(taught), taught.calibration)
    np.testing.assert_equal(answers(loaded.predict(FEATURES)), answers(taught.predict(FEATURES)))
    assert loaded.judge.examples.knows(FEATURES[:4])[1].tolist() == [True, True, True, False]
    for name in (name for name in members(path) if name.startswith("judge/")):
        with pytest.raises(InputError, match="not a whole model file"):
            Model.load(rewritten(path, {name: npy(np.ones((1, 1, 1)))}))


def test_an_explanation_is_of_the_decision_that_was_made(model):
    """Swapping the named attribute in the table must cost the answer its lead over the rival."""
    names, table = model.candidates.class_names, model.candidates
    samples = FEATURES[STREAM.kinds == "described"]
    found, losses = model.predict(samples), []
    for row, reasons in enumerate(found.deciding_attributes):
        pair = positions([found.predicted[row], found.runner_up[row]], names)
        if not reasons or min(pair) < 30 or len(losses) == 20:
            continue
        more, name = reasons[0].split()
        values, column = table.attributes.copy(), table.attribute_names.index(name)
        assert (values[pair[0], column] > values[pair[1], column]) == (more == "more")
        values[pair, column] = values[pair[::-1], column]
        after = model.predict(samples[row], dataclasses.replace(table, attributes=values))
        leads = [
            np.log(each[pair]) @ [1, -1]
            for each in (found.probabilities[row], *after.probabilities)
        ]
        losses.append(leads[0] - leads[1])
    assert len(losses) == 20 and min(losses) > 0


def test_the_least_data_and_no_described_class_still_answer():
    data = make_dataset(seen=4, unseen=0, per_class=12)
    model = fit(data, grid=GRID, progress=False)
    found = model.predict(data.features)
    assert model.forecast is None and str(model) and str(found)
    assert np.mean(np.array(found.predicted) == np.array(data.class_names)[data.labels]) > 0.9


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        (DATA, {"world": "ajar"}, "closed or open"),
        (DATA, {"world": "closed", "strangers": 0.1}, "Leave out --world=closed"),
        (DATA, {"strangers": 30}, "0.3 for 30%"),
        (DATA, {"method": with_transduction(get_method("nov"), "adapt")}, "transductive"),
        (DATA, {"method": "eszsl"}, "eszsl would hardly change.*--world=closed"),
        (make_dataset(per_class=2), {"grid": GRID}, "at least 4 classes of 5 samples"),
        (DATA.replace(class_names=["(None)", *DATA.class_names[1:]]), {}, "Rename that class"),
    ],
)
def test_what_cannot_be_an_open_world_is_refused(data, options, message):
    with pytest.raises(InputError, match=message):
        fit(data, **options)
