import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.ensemble import BaggingClassifier, VotingClassifier
from sklearn.model_selection import GridSearchCV, GroupKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import Normalizer, StandardScaler
from sklearn.utils import estimator_checks
from sklearn.utils.estimator_checks import parametrize_with_checks

import zsl_jax as zsl
from tests.model.models import DATA, closed_model
from tests.model.test_python import CLASSES, X, Y, shuffled
from tests.world.worlds import GRID
from zsl_jax.sklearn import ZeroShotClassifier

pytestmark = pytest.mark.filterwarnings("ignore::zsl_jax.ZslWarning")

TRAIN, TEST = X[DATA.train], X[~DATA.train]
TABLE = pd.DataFrame(np.random.default_rng(0).random((8, 5))).add_prefix("trait ")
RULED_OUT = {
    "check_classifiers_train": "It expects the classes in y to be predicted, not the others.",
    "check_classifiers_one_label": "It expects the one class in y to be predicted.",
    "check_classifiers_classes": "It makes up labels that no table of classes has.",
}


@parametrize_with_checks(
    [ZeroShotClassifier(TABLE, grid=GRID)], expected_failed_checks=lambda _: RULED_OUT
)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def test_with_a_table_of_just_the_classes_in_y_it_is_an_ordinary_classifier():
    class Tabled(ZeroShotClassifier):
        def fit(self, X, y):
            labels = pd.Index(pd.unique(np.ravel(y)), name="class")
            self.classes = pd.DataFrame(np.eye(len(labels)), labels).add_prefix("trait ")
            return super().fit(X, y)

    for name in RULED_OUT:
        getattr(estimator_checks, name)("Tabled", Tabled())


def test_it_predicts_as_the_model_does_whatever_the_order():
    classifier = ZeroShotClassifier(CLASSES).fit(TRAIN, shuffled(Y))
    wanted = closed_model().predict(DATA)
    assert tuple(classifier.predict(shuffled(TEST, axis=1))) == wanted.predicted
    assert list(classifier.classes_) == sorted(wanted.candidates)
    probabilities = classifier.predict_proba(TEST)
    assert tuple(classifier.classes_[probabilities.argmax(axis=1)]) == wanted.predicted
    np.testing.assert_allclose(probabilities.max(axis=1), wanted.confidence.clip(0.2), atol=1e-3)
    assert classifier.score(TEST, shuffled(Y)) == np.mean(list(wanted.predicted) == Y[TEST.index])
    assert classifier.model_.predict(TEST).predicted == wanted.predicted


def test_numbered_classes_come_back_as_numbers():
    numbers = dict(zip(CLASSES.index, range(20, 0, -1), strict=True))
    classifier = ZeroShotClassifier(CLASSES.rename(numbers), candidates=[1, 2, 12], grid=GRID)
    classifier.fit(TRAIN, Y.map(numbers))
    assert classifier.classes_.tolist() == [1, 2, 12]
    assert classifier.score(X[Y == "quagga"], Y.map(numbers)) > 0.6
    with pytest.raises(zsl.InputError, match="lacks 'seen 0'"):
        clone(classifier).fit(TRAIN, Y)


def test_a_random_state_may_be_an_object():
    classifier = ZeroShotClassifier(CLASSES, grid=GRID, random_state=np.random.RandomState(3))
    assert classifier.fit(TRAIN, Y).score(TEST, Y) > 0.6


def test_an_ensemble_that_renumbers_named_classes_is_refused():
    member = ZeroShotClassifier(CLASSES)
    for ensemble in (VotingClassifier([("z", member)], voting="soft"), BaggingClassifier(member)):
        with pytest.raises(zsl.InputError, match="ensembles renumber the classes"):
            ensemble.fit(TRAIN, Y[DATA.train])


def test_a_pipeline_is_searched_over_folds_of_classes():
    pipeline = make_pipeline(StandardScaler(), ZeroShotClassifier(CLASSES, grid=GRID, num_folds=2))
    search = GridSearchCV(
        pipeline, {"standardscaler__with_std": [True, False]}, cv=GroupKFold(3), error_score="raise"
    )
    search.fit(TRAIN, Y[DATA.train], groups=Y[DATA.train])
    assert search.best_score_ > 0.3 and search.score(TEST, Y[~DATA.train]) > 0.6


def test_birds_from_a_shuffled_frame(real_data):
    data = zsl.load(real_data / "cub-dinov2")
    classes = shuffled(pd.read_csv(real_data / "cub-dinov2/classes.csv", index_col="class"))
    frame = shuffled(pd.DataFrame(np.asarray(data.features), data.ids))
    labels = pd.Series(np.array(data.class_names)[data.labels], data.ids)[frame.index]
    seen = labels.map(classes.pop("split")) == "seen"
    pipeline = make_pipeline(Normalizer(), ZeroShotClassifier(classes))
    assert pipeline.fit(frame[seen], labels[seen]).score(frame[~seen], labels[~seen]) >= 0.82
