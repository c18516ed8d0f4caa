import contextlib
import io
import json
import zipfile
from typing import ClassVar

import jax
import numpy as np
import pytest
from hypothesis import given, settings, strategies as st

from tests.data.test_damage import survives
from tests.model import format1
from tests.model.models import DATA, answers, closed_model, fit_closed
from zsl_jax import Candidates, Info, InputError, Method, Model, static
from zsl_jax.core.method import REGISTRY
from zsl_jax.data import limits


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    path = tmp_path_factory.mktemp("saved") / "model.zsl"
    closed_model().calibrate(DATA, risk=0.3).save(path)
    return path


def members(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def rewritten(path, changes):
    """A copy with sound checksums. A change to None drops the member."""
    with zipfile.ZipFile(copy := path.with_name("copy.zsl"), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in (members(path) | changes).items():
            if content is not None:
                archive.writestr(name, content)
    return copy


def edited(path, keys, *value):
    """A copy whose record has the value at these keys, or without a value has nothing there."""
    node = record = json.loads(members(path)["model.json"])
    for key in keys[:-1]:
        node = node[key]
    node.__setitem__(keys[-1], *value) if value else node.pop(keys[-1])
    return rewritten(path, {"model.json": json.dumps(record)})


def npy(array):
    np.save(content := io.BytesIO(), array)
    return content.getvalue()


def test_a_loaded_model_is_the_saved_one(saved, model, tmp_path):
    loaded, calibrated = Model.load(saved), model.calibrate(DATA, risk=0.3)
    assert str(loaded) == str(calibrated)
    np.testing.assert_equal(answers(loaded.predict(DATA)), answers(calibrated.predict(DATA)))
    loaded.save(tmp_path / "again")
    assert members(tmp_path / "again") == members(saved)


@pytest.mark.parametrize("path", sorted(format1.FOLDER.glob("*.zsl")), ids=lambda path: path.stem)
def test_format_1_still_gives_its_answers(path):
    model, wanted = Model.load(path), np.load(path.with_suffix(".npz"))
    found = format1.answers(model)
    del found["scores"]
    # In float64, since SynC's kernel magnifies float32 rounding, which differs among processors.
    with jax.enable_x64():
        exact = jax.tree.map(
            lambda x: x if np.result_type(x).kind == "b" else np.float64(x), model.fitted
        )
        scores = exact.score(
            format1.FEATURES, Candidates.of(model.candidates.attributes, dtype=float)
        )
    np.testing.assert_allclose(scores, wanted["scores"], rtol=1e-4, atol=1e-4)
    np.testing.assert_allclose(found.pop("confidence"), wanted["confidence"], atol=1e-3)
    np.testing.assert_equal(found, {name: wanted[name] for name in found})


def test_format_1_has_a_file_for_each_of_its_methods():
    assert {path.stem for path in format1.FOLDER.glob("*.zsl")} >= set(format1.METHODS)
    assert Model.load(format1.FOLDER / "prototypes.zsl").certificate.certified


def test_damaged_bytes_are_refused_or_harmless(saved):
    wanted = Model.load(saved)

    def read():
        found = Model.load(saved)
        assert str(found) == str(wanted)
        jax.tree.map(np.testing.assert_array_equal, found.fitted, wanted.fitted)
        return found

    survives(read, [saved], 300)


@pytest.mark.filterwarnings("ignore")
def test_any_record_is_refused_or_usable(saved):
    record = json.loads(members(saved)["model.json"])
    leaves = jax.tree.leaves_with_path(record, is_leaf=lambda x: not isinstance(x, dict))
    places = {tuple(k.key for k in keys[:n]) for keys, _ in leaves for n in range(1, len(keys) + 1)}

    @settings(max_examples=80)
    @given(st.sampled_from(sorted(places)), st.sampled_from([None, 0, -1.5, "x", [], [1], {}]))
    def check(keys, value):
        with contextlib.suppress(InputError):
            assert str(Model.load(edited(saved, keys, value)).predict(DATA))

    check()


@pytest.mark.parametrize(
    "content",
    [
        None,
        npy(np.zeros((3, 3), "f")),
        npy(np.array([{}], object)),
        npy(np.zeros(2)).replace(b"(2,), }            ", b"(9000000000000,), }"),
    ],
    ids=["missing", "wrong shape", "pickled", "declared too large"],
)
@pytest.mark.parametrize(
    "name", ["fitted/params/projection", "table/attributes", "fitted/preprocessing/features/shift"]
)
def test_unsuitable_arrays_are_refused(saved, name, content):
    with pytest.raises(InputError, match="not a whole model file"):
        Model.load(rewritten(saved, {f"{name}.npy": content}))


@pytest.mark.parametrize(
    ("limit", "value"), [("MODEL_BYTES", 10**5), ("MODEL_MEMBERS", 5), ("MODEL_RECORD_BYTES", 99)]
)
def test_declared_sizes_are_limited(saved, monkeypatch, limit, value):
    packed = rewritten(saved, {"padding.npy": bytes(10**6)})
    assert packed.stat().st_size < 10**5
    monkeypatch.setattr(limits, limit, value)
    with pytest.raises(InputError, match="past the limit"):
        Model.load(packed)


def test_a_model_past_the_limits_is_not_written(model, monkeypatch, tmp_path):
    monkeypatch.setattr(limits, "MODEL_BYTES", 1000)
    with pytest.raises(InputError, match="past the limit"):
        model.save(tmp_path / "model")
    assert not list(tmp_path.iterdir())


def test_a_later_format_and_a_missing_setting_are_explained(saved):
    with pytest.raises(InputError, match=r"has format 99, so a newer release wrote it.*Upgrade"):
        Model.load(edited(saved, ["format"], 99))
    with pytest.raises(InputError, match="'prototypes' version 9, so a newer release wrote it"):
        Model.load(edited(saved, ["fitted", "method", "settings", "inner", "version"], 9))
    with pytest.raises(InputError, match="differs in the setting 'shrinkage'"):
        Model.load(
            edited(saved, ["fitted", "method", "settings", "inner", "settings", "shrinkage"])
        )


def test_a_users_own_method_is_saved_by_its_name(tmp_path):
    class Mine(Method):
        name: ClassVar[str] = "mine"
        gain: float = 2.0
        powers: tuple = static(default=(1, 3))

        def fit(self, key, problem):
            params = {"projection": problem.attribute_moments.cross * self.gain}
            return params, Info.of(params)

    try:
        mine = fit_closed(DATA, Mine(gain=np.float32(0.5), powers=(2,)))
        mine.save(tmp_path / "model")
        loaded = Model.load(tmp_path / "model")
    finally:
        del REGISTRY["mine"]
    assert loaded.method == Mine(gain=0.5, powers=(2,))
    jax.tree.map(np.testing.assert_array_equal, loaded.fitted, mine.fitted)
    with pytest.raises(InputError, match=r"needs the method 'mine'\. Import"):
        Model.load(tmp_path / "model")
    with pytest.raises(InputError, match="until it sets a `name`"):
        mine.save(tmp_path / "model")
