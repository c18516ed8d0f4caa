import dataclasses

import jax
import numpy as np
import pytest

from tests.model.models import ATTRIBUTES, BACKBONE, DATA, answers, fit_closed
from tests.synthetic import make_dataset, unseen_task
from zsl_jax import InputError, Model, ZslWarning, get_method, method_names, with_transduction
from zsl_jax.data import ClassTable
from zsl_jax.model.training import pin_changed
from zsl_jax.selective import certify

pytestmark = pytest.mark.filterwarnings(
    "error::zsl_jax.ZslWarning", "ignore:.*grid's edge", "ignore:.*look unfamiliar"
)

FEATURES, LABELS, CANDIDATES = unseen_task(DATA)
NAMES = DATA.class_names[15:]


def table(rows):
    return ClassTable(tuple(DATA.class_names[r] for r in rows), ATTRIBUTES, DATA.attributes[rows])


def test_predictions_follow_the_scores(model):
    found = model.predict(DATA)
    order = model.fitted.score(FEATURES, CANDIDATES).argsort(axis=1)
    assert found.ids == DATA.test_set().ids
    assert found.predicted == tuple(NAMES[row] for row in order[:, -1])
    assert found.runner_up == tuple(NAMES[row] for row in order[:, -2])
    assert np.mean(order[:, -1] == LABELS) > 0.8
    np.testing.assert_array_equal(found.accepted, found.confidence >= model.estimate.threshold)
    assert "not a guarantee" in found.basis


def test_deciding_attributes_tell_the_two_classes_apart(model):
    found = model.predict(FEATURES)
    signatures = dict(zip(DATA.class_names, DATA.attributes, strict=True))
    for row, reasons in enumerate(found.deciding_attributes):
        difference = signatures[found.predicted[row]] - signatures[found.runner_up[row]]
        words = np.where(difference > 0, "more", "less")
        assert set() < set(reasons) <= set(map(" ".join, zip(words, ATTRIBUTES, strict=True)))


def test_a_sample_alone_is_predicted_as_in_a_batch(model):
    together, alone = model.predict(FEATURES), model.predict(FEATURES[7])
    for name in ("predicted", "confidence", "runner_up", "deciding_attributes"):
        assert getattr(alone, name)[0] == getattr(together, name)[7]


def test_fitting_never_reads_unseen_classes(model):
    features, attributes = np.array(DATA.features), DATA.attributes.copy()
    features[~DATA.train] += 5
    attributes[15:] = attributes[15:][::-1]
    other = fit_closed(DATA.replace(features=features, attributes=attributes))
    jax.tree.map(np.testing.assert_array_equal, other.fitted, model.fitted)
    assert (other.expectation, other.estimate) == (model.expectation, model.estimate)


def test_calibration_uses_only_test_samples_of_candidates(model):
    found = model.predict(FEATURES)
    wanted = certify(found.confidence, np.array(found.predicted) == np.array(NAMES)[LABELS], 0.3)
    assert wanted.certified
    with_seen_tests = DATA.replace(train=DATA.train & (np.arange(len(DATA)) % 2 == 0))
    with pytest.warns(ZslWarning, match="Left out 100 labelled samples"):
        calibrated = model.calibrate(with_seen_tests, risk=0.3)
    assert (calibrated.certificate, model.certificate) == (wanted, None)
    assert calibrated.predict(FEATURES).accepted.sum() == wanted.accepted


def test_a_model_that_cannot_be_certified_accepts_nothing(model):
    found = model.calibrate(DATA, risk=0.001).predict(FEATURES)
    assert not found.accepted.any()
    assert "Cannot certify" in found.basis


def test_a_candidate_without_calibration_samples_is_named(model):
    with pytest.warns(ZslWarning, match="does not cover 'quagga'"):
        model.calibrate(DATA.select(DATA.labels != 19), risk=0.3)


def test_only_other_candidates_void_the_certificate(model):
    calibrated = model.calibrate(DATA, risk=0.3)
    assert calibrated.with_classes(table([19, 18, 17, 16, 15])).certificate
    assert calibrated.with_classes(ClassTable.of(DATA)).certificate
    edited = table([15, 16, 17, 18, 19])
    edited.attributes[0, 0] += 0.01
    for classes in (table([15, 16, 17]), edited):
        with pytest.warns(ZslWarning, match="certificate is void"):
            assert "No certificate" in calibrated.predict(FEATURES, classes).basis


def test_a_new_class_needs_no_refit(model):
    rows = slice(19)
    known = ClassTable(DATA.class_names[rows], ATTRIBUTES, DATA.attributes[rows], DATA.seen[rows])
    older = dataclasses.replace(model, table=known, candidates=table([15, 16, 17, 18]))
    with pytest.warns(ZslWarning, match="new or changed unseen classes.*'quagga'"):
        assert "quagga" not in older.predict(DATA).predicted
    assert older.predict(DATA, ClassTable.of(DATA)).predicted == model.predict(DATA).predicted
    certificate = older.calibrate(DATA, risk=0.3, classes=ClassTable.of(DATA)).certificate
    assert certificate == model.calibrate(DATA, risk=0.3).certificate


def test_seen_among_unseen_candidates_are_warned_of(model):
    with pytest.warns(ZslWarning, match="favours"):
        model.predict(FEATURES, table([0, 16, 17, 18, 19]))


def test_backbones_are_told_apart_by_their_digest(model):
    model.predict(DATA.replace(backbone=BACKBONE.replace("some/", "/moved/")))
    other = DATA.replace(backbone=BACKBONE.replace("0123", "3210"))
    for use in (model.predict, model.calibrate, lambda data: model.search(data, "fur")):
        with pytest.raises(InputError, match="features of the backbone"):
            use(other)
    with pytest.warns(ZslWarning, match="cannot be checked"):
        model.predict(DATA.replace(backbone=None))


@pytest.mark.parametrize(
    ("samples", "message"),
    [
        (FEATURES[:, 1:], "needs rows of 24"),
        (FEATURES[:0], "0 rows"),
        (FEATURES * np.nan, "finite"),
    ],
)
def test_unsuitable_samples_are_refused(model, samples, message):
    with pytest.raises(InputError, match=message):
        model.predict(samples)


def test_search_honours_negation_and_reports_what_it_ignored(model):
    def share(hits):
        return DATA.attributes[DATA.labels[hits.rows], 0].mean()

    wanted = model.search(DATA, "red crown, blak wnig")
    assert share(wanted) > 0.7 > 0.3 > share(model.search(DATA, "not red crown"))
    assert wanted.ids == tuple(DATA.ids[row] for row in wanted.rows)
    assert "Did you mean 'black wing'" in wanted.ignored[0]


def test_a_latent_size_above_the_rank_works():
    sized = fit_closed(DATA, "cca", grid={"latent_size": 500})
    assert sized.method.latent_size == 500
    assert np.mean(np.array(sized.predict(FEATURES).predicted) == np.array(NAMES)[LABELS]) > 0.8


def test_a_changed_setting_stays_fixed_unless_the_grid_names_it():
    method = get_method("nov", feature_ridge=0.123)
    assert fit_closed(DATA, method).method.feature_ridge == 0.123
    with pytest.warns(ZslWarning, match="overrides the setting feature_ridge = 0.123"):
        overridden = fit_closed(DATA, method, grid={"feature_ridge": 2})
    assert overridden.method.feature_ridge == 2


def test_equal_methods_tune_alike_and_a_grid_pins_a_default():
    nov, spelt_out = get_method("nov"), get_method("nov", feature_ridge=1.0)
    assert spelt_out == nov
    assert fit_closed(DATA, spelt_out).method == fit_closed(DATA, nov).method != nov
    assert fit_closed(DATA, nov, grid={"feature_ridge": 1.0}).method.feature_ridge == 1.0


def test_only_changed_settings_are_pinned_also_in_a_base():
    for name in method_names():
        assert pin_changed(grid := get_method(name).default_grid(), get_method(name)) == grid
    wrapped = with_transduction(get_method("prototypes", shrinkage=3.0), "adapt")
    assert pin_changed(wrapped.default_grid(), wrapped) == wrapped.default_grid() | {
        "shrinkage": (3.0,)
    }


def test_every_grid_point_failing_is_refused():
    with pytest.raises(InputError, match=r"Every grid point of prototypes.* failed"):
        fit_closed(make_dataset(), grid={"shrinkage": (np.nan,)})


def test_a_transductive_model_is_saved_and_searches(tmp_path):
    adaptive = fit_closed(DATA, with_transduction(get_method("nov"), "adapt"))
    adaptive.save(tmp_path / "model")
    loaded = Model.load(tmp_path / "model")
    assert loaded.fitted.method == adaptive.fitted.method
    np.testing.assert_equal(answers(loaded.predict(FEATURES)), answers(adaptive.predict(FEATURES)))
    assert len(loaded.search(DATA, "fur")) == 20
    with pytest.raises(InputError, match="cannot be certified"):
        loaded.calibrate(DATA)


def test_training_samples_cannot_be_certified_on(model):
    flipped = DATA.replace(seen=DATA.seen & (np.arange(20) > 2), train=None)
    with pytest.raises(InputError, match=r"'seen 0'.*Refit, or give new samples"):
        model.calibrate(flipped, risk=0.3, classes=table([0, 1, 2]))


def test_the_saved_certificate_names_what_it_does_not_cover(model, tmp_path):
    with pytest.warns(ZslWarning, match="does not cover"):
        model.calibrate(DATA.select(DATA.labels != 19), risk=0.3).save(tmp_path / "model")
    loaded = Model.load(tmp_path / "model")
    assert "does not cover 'quagga'" in str(loaded)
    assert "does not cover" not in str(loaded.calibrate(DATA, risk=0.3))
    with pytest.warns(ZslWarning, match="void"):
        assert "does not cover" not in str(loaded.with_classes(table([15, 16, 17])))


def test_copies_among_calibration_samples_are_left_out(model):
    features = np.array(DATA.features)
    first, second = np.flatnonzero(DATA.labels == 19)[:2]
    features[second] = features[first]
    with pytest.warns(ZslWarning, match="Left out 1 samples that are near-copies"):
        model.calibrate(DATA.replace(features=features), risk=0.3)


def test_a_blank_column_of_new_classes_is_warned_of(model):
    classes = table([15, 16, 17])
    classes.attributes[:, 0] = np.nan
    with pytest.warns(ZslWarning, match="'red crown' are blank for every class"):
        model.with_classes(classes)
