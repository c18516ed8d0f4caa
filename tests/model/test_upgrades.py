"""Old model files, opened after their methods have changed."""

import json
import shutil
from typing import ClassVar

import numpy as np
import pytest

from tests.model import format1, format2
from tests.model.models import ATTRIBUTES, DATA
from tests.model.test_file import edited, members, npy, rewritten
from zsl_jax import Candidates, InputError, Model, Upgrade, get_method
from zsl_jax.core.method import REGISTRY


def grown(name):
    """A later version: it has a new setting and a new confidence, and renames a param."""

    def renamed(params):
        return params | {"map": params["projection"]}

    class Grown(type(get_method(name))):
        upgrades: ClassVar = (*get_method(name).upgrades, Upgrade({"gain": 1.0}, renamed))

        gain: float = 3.0

        def embed_samples(self, params, features):
            return self.gain * super().embed_samples(
                params | {"projection": params["map"]}, features
            )

        def confidences(self, params, features, candidates, scores):
            own = super().confidences(params, features, candidates, scores)
            return own | {"a_new_cue": features[:, 0]}

    return Grown


@pytest.mark.parametrize("file", ["eszsl", "szsc", "prototypes", "eszsl+adapt"])
@pytest.mark.parametrize("saved_again", [False, True])
def test_a_method_gains_a_setting_and_a_cue(file, saved_again, monkeypatch, tmp_path):
    path, name = format1.FOLDER / f"{file}.zsl", file.partition("+")[0]
    wanted = format1.answers(Model.load(path))
    if saved_again:
        Model.load(path).save(path := tmp_path / "model")
    monkeypatch.setitem(REGISTRY, name, grown(name))
    model = Model.load(path)
    assert model.method.gain == 1.0
    found = format1.answers(model)
    for key in ("scores", "confidence"):
        np.testing.assert_allclose(found.pop(key), wanted.pop(key), rtol=1e-4, atol=1e-5)
    np.testing.assert_equal(found, wanted)


def test_format_1_cues_of_a_users_method_are_named_by_that_method(monkeypatch, tmp_path):
    path = tmp_path / "model"
    path.write_bytes((format1.FOLDER / "szsc.zsl").read_bytes())
    stored = json.loads(members(path)["model.json"])["method"]["settings"]["inner"]
    szsc = get_method("szsc", **stored["settings"])
    own = {
        name: getattr(szsc, name) for name in szsc.settings() if name not in szsc.base().settings()
    }
    lad = {"name": "lad", "settings": szsc.base().settings()}
    mine = {"name": "mine", "settings": own | {"inner": lad}}
    copy = edited(path, ["method", "settings", "inner"], mine)
    monkeypatch.setitem(REGISTRY, "mine", type(szsc))
    np.testing.assert_equal(format1.answers(Model.load(copy)), format1.answers(Model.load(path)))
    monkeypatch.setitem(REGISTRY, "mine", grown("szsc"))
    with pytest.raises(InputError, match="Load and save it once"):
        Model.load(copy)


@pytest.mark.filterwarnings("ignore::zsl_jax.ZslWarning")
def test_the_constants_that_decide_scores_are_stored(model, tmp_path):
    model.save(path := tmp_path / "model")
    settings = json.loads(members(path)["model.json"])["fitted"]["method"]["settings"]
    assert settings["cue_sharpness"] == [1, 2, 4, 8]
    assert settings["inner"]["settings"]["hub_sharpness"] == 10
    blunt = Model.load(
        edited(path, ["fitted", "method", "settings", "inner", "settings", "hub_sharpness"], 1)
    )
    hubs = [each.fitted.replace(method=each.method.replace(hubness=1.0)) for each in (model, blunt)]
    scores = [each.score(format1.FEATURES, Candidates.of(DATA.attributes)) for each in hubs]
    assert not np.allclose(*scores)


def test_a_cue_that_the_method_lost_is_named(tmp_path):
    path = shutil.copy(format2.FOLDER / "lad.zsl", tmp_path / "model")
    weights = members(path)["params/cue/margin.npy"]
    with pytest.raises(InputError, match="no longer gives the cue 'own_gone'"):
        Model.load(rewritten(path, {"params/cue/own_gone.npy": weights}))


@pytest.mark.filterwarnings("ignore::zsl_jax.ZslWarning")
@pytest.mark.parametrize("untrained", [0, 2])
def test_a_model_of_format_1_gains_a_searcher_that_tells_its_attributes(tmp_path, untrained):
    """Its table may have seen classes that had no samples, and so no part in its params."""
    path = shutil.copy(format1.FOLDER / "prototypes.zsl", tmp_path / "model")
    seen = np.arange(20) < 15 + untrained
    model = Model.load(rewritten(path, {"classes/seen.npy": npy(seen)}))
    for column, name in enumerate(ATTRIBUTES[:3]):
        has = DATA.attributes[DATA.labels, column]
        wanted, unwanted = (model.search(DATA, query) for query in (name, f"not {name}"))
        assert has[wanted.rows].mean() > 0.7 > 0.3 > has[unwanted.rows].mean()
