import warnings

import numpy as np
import pytest

from tests.sensors import make_sensors
from tests.synthetic import unseen_task
from zsl_jax import Folds, InputError
from zsl_jax.tuning import auto
from zsl_jax.tuning.auto import PAIRS, Pair, choose

DATA = make_sensors()
pytestmark = pytest.mark.filterwarnings("ignore::zsl_jax.ZslWarning")


@pytest.fixture(autouse=True)
def two_deals(monkeypatch):
    monkeypatch.setattr(auto, "_MOST_DEALS", 2)


@pytest.mark.parametrize(
    ("data", "winners"),
    [(DATA, {"spreads"}), (make_sensors(noise=1.0, shift=4.0), {"gfzsl", "prototypes"})],
    ids=["spread", "mean"],
)
def test_it_finds_how_the_classes_differ(data, winners):
    tuned, scaling, compared, deals = choose(data, Folds, progress=False)
    assert tuned.method.name in winners and scaling.kind != "none" and deals == 2
    assert [each.scaling for each in compared] == [pair.scaling for pair in PAIRS]
    features, labels, candidates = unseen_task(data)
    assert np.mean(tuned.fitted.decide(scaling(features), candidates).predicted == labels) > 0.8


def test_test_samples_and_unseen_signatures_play_no_part():
    other = DATA.replace(
        features=np.where(DATA.train[:, None], DATA.features, 1e9),
        attributes=DATA.attributes * DATA.seen[:, None],
    )
    one, two = (choose(data, Folds, pairs=PAIRS[-1:], progress=False) for data in (DATA, other))
    assert one.compared == two.compared and one.tuned.validation == two.tuned.validation


def test_each_deal_holds_out_other_classes_and_a_warning_shows_once():
    with warnings.catch_warnings(record=True, action="always") as shown:
        choice = choose(DATA, lambda data: Folds(data, 7), pairs=PAIRS[-1:], progress=False)
    assert [str(each.message) for each in shown] == ["12 seen classes allow only 6 folds, not 7."]
    assert choice.deals > 1
    held_out = [
        {tuple(folds.held_out_classes(fold)) for fold in range(len(folds))}
        for folds in choice.tuned.folds.deals(held_out=24, most=2)
    ]
    assert held_out[0] != held_out[1]


@pytest.mark.parametrize(("second", "kind"), [(0.505, "compressed"), (0.52, "spread")])
def test_the_first_pair_stays_unless_it_is_clearly_beaten(second, kind, monkeypatch):
    accuracies = {"compressed": [0.5], "spread": [second]}
    monkeypatch.setattr(auto, "_accuracies", lambda pair, _: accuracies[pair.scaling])
    pairs = [Pair("spreads", each) for each in accuracies]
    assert choose(DATA, Folds, pairs=pairs, progress=False).scaling.kind == kind


def test_a_pair_that_fails_is_left_out_and_all_failing_is_refused():
    broken = Pair("spreads", "none", {"variance_ridge": (np.nan,)})
    choice = choose(DATA, Folds, pairs=[broken, PAIRS[-1]], progress=False)
    assert choice.compared[0].accuracy is None and choice.scaling.kind == "compressed"
    with pytest.raises(InputError, match="Every grid point"):
        choose(DATA, Folds, pairs=[broken], progress=False)
