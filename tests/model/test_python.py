"""Python as people write it: pandas, tensors, photos in memory, and usual slips."""

import io

import jax.numpy as jnp
import numpy as np
import pandas as pd
import pytest
from PIL import Image

import zsl_jax as zsl
from tests.data.test_photos import tiny_model
from tests.model.models import DATA, closed_model
from tests.synthetic import unseen_task
from tests.world.worlds import GRID, STREAM, open_model
from zsl_jax import Dataset, InputError
from zsl_jax.data import ClassTable, read_classes
from zsl_jax.selective import certify

pytestmark = pytest.mark.filterwarnings("ignore::zsl_jax.ZslWarning")

CLASSES = pd.DataFrame(DATA.attributes, DATA.class_names, DATA.attribute_names)
SEEN = pd.Series(DATA.seen, CLASSES.index)
X = pd.DataFrame(DATA.features, [f"s{n}" for n in DATA.ids]).add_prefix("f")
Y = pd.Series(np.array(DATA.class_names)[DATA.labels], X.index)
TEST = np.asarray(DATA.test_set().features)


def shuffled(values, axis=0):
    return values.sample(frac=1, axis=axis, random_state=1)


@pytest.fixture(scope="module")
def named_model():
    return zsl.fit(
        Dataset(X, shuffled(Y), CLASSES, SEEN.sort_values()), world="closed", progress=False
    )


def test_pandas_objects_are_joined_by_their_index():
    own = pd.DataFrame(DATA.sample_attributes, X.index, CLASSES.columns)
    train, own = shuffled(pd.Series(DATA.train, X.index)), shuffled(shuffled(own), axis=1)
    data = Dataset(X, shuffled(Y), CLASSES, SEEN.sort_values(), train=train, sample_attributes=own)
    for name in ("labels", "seen", "train", "attributes", "sample_attributes", "class_names"):
        np.testing.assert_array_equal(getattr(data, name), getattr(DATA, name))
    assert (data.ids, data.feature_names) == (tuple(X.index), tuple(X.columns))


def test_a_default_index_joins_too():
    features, classes = X.reset_index(drop=True), CLASSES.reset_index(drop=True)
    data = Dataset(
        features, shuffled(pd.Series(DATA.labels)), classes, pd.Series(DATA.seen).sort_values()
    )
    assert (data.labels == DATA.labels).all() and (data.seen == DATA.seen).all()


def test_numbers_are_names_where_the_index_has_them():
    classes = shuffled(CLASSES.set_axis(range(1, 21)))
    data = Dataset(DATA.features, DATA.labels + 1, classes, SEEN.set_axis(range(1, 21)))
    np.testing.assert_array_equal(data.attributes[data.labels], DATA.attributes[DATA.labels])
    np.testing.assert_array_equal(data.train, DATA.train)


def test_names_that_are_given_reorder_a_frame():
    frame = shuffled(shuffled(CLASSES), axis=1)
    names = {"class_names": DATA.class_names, "attribute_names": DATA.attribute_names}
    data = Dataset(DATA.features, DATA.labels, frame, DATA.seen, **names)
    np.testing.assert_array_equal(data.attributes, DATA.attributes)


def test_gaps_in_labels_and_nullable_columns_are_unknown():
    labels, classes = Y.astype("string"), CLASSES.astype("Float64")
    labels.iloc[0], classes.iloc[0, 0] = pd.NA, pd.NA
    data = Dataset(X, labels, classes, SEEN)
    assert data.labels[0] == -1 and np.isnan(data.attributes[0, 0])


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"labels": Y.rename({"s0": "t0"})}, "labels is joined by its index, but that lacks 's0'"),
        ({"labels": Y.replace("okapi", "okapy")}, "'okapy'.*Did you mean 'okapi'"),
        ({"seen": SEEN.rename({"okapi": "zebra"})}, "seen .* lacks 'okapi'"),
        ({"labels": pd.concat([shuffled(Y), Y.iloc[:1]])}, "names repeat"),
        ({"attributes": CLASSES.assign(bill=["long", *[1] * 19])}, "'long' is not a number"),
        ({"features": X.assign(site="north")}, "'site'"),
        ({"class_names": dict(enumerate(DATA.class_names))}, "as a list"),
    ],
)
def test_what_cannot_be_joined_is_refused(changes, message):
    with pytest.raises(InputError, match=message):
        Dataset(**{"features": X, "labels": Y, "attributes": CLASSES, "seen": SEEN} | changes)


def test_a_frame_gives_the_model_that_its_array_does(named_model, tmp_path):
    np.testing.assert_array_equal(
        named_model.predict(TEST).confidence, closed_model().predict(TEST).confidence
    )
    zsl.data.save(Dataset(X, Y, CLASSES, SEEN), tmp_path / "data")
    assert zsl.load(tmp_path / "data").standardise is False


def test_predictions_follow_a_frames_columns_and_keep_its_index(named_model):
    frame = shuffled(shuffled(X[~DATA.train].assign(site="north"), axis=1))
    found = named_model.predict(frame).to_frame()
    assert found.index.equals(frame.index) and found.accepted.dtype == bool
    assert tuple(found.predicted_class[X.index[~DATA.train]]) == named_model.predict(TEST).predicted
    assert named_model.predict(frame.iloc[3]).predicted == (found.predicted_class.iloc[3],)
    with pytest.raises(InputError, match="lacks the model's features 'f3'"):
        named_model.predict(frame.drop(columns="f3"))


def test_labels_in_a_series_or_a_frame_are_joined_by_id():
    frame = shuffled(pd.DataFrame(STREAM.features[:30]))
    labels = pd.Series(STREAM.labels[:30]).where(
        np.isin(STREAM.labels[:30], STREAM.known.class_names)
    )
    wanted = open_model().update(STREAM.features[:30], labels.tolist()).predict(STREAM.features)
    for given in (
        labels,
        labels.to_frame("class"),
        labels.rename_axis("id").reset_index(name="class"),
    ):
        found = open_model().update(frame, given).predict(STREAM.features)
        np.testing.assert_allclose(found.probabilities, wanted.probabilities, atol=1e-4)


def test_row_numbers_that_may_mislead_are_warned_of():
    with pytest.warns(zsl.ZslWarning, match="joined by its index"):
        Dataset(X, Y.reset_index(drop=True), CLASSES, SEEN)
    frame = shuffled(pd.DataFrame(STREAM.features[:4]))
    with pytest.warns(zsl.ZslWarning, match="row numbers are taken as the samples' ids"):
        open_model().update(frame, pd.Series(STREAM.known.class_names[:4]))


def test_a_frame_of_classes_is_read_as_its_file_is(tmp_path):
    guide = pd.DataFrame(
        {
            "Species": ["wren", "jay", "tit", "owl"],
            "bill": ["thin", "stout", "thin", None],
            "length": ["9-10 cm", "34 cm", "12 cm", "0.4 m"],
            "crest": [False, True, False, False],
        }
    )
    guide.to_csv(tmp_path / "guide.csv", index=False)
    wanted = read_classes(tmp_path / "guide.csv")
    for frame in (guide, guide.set_index("Species"), wanted.to_frame()):
        table = read_classes(frame)
        assert (table.class_names, table.legend) == (wanted.class_names, wanted.legend)
        np.testing.assert_array_equal(table.attributes, wanted.attributes)


def test_a_dataset_reads_a_frame_as_a_table():
    frame = CLASSES.assign(mass=[-999, *range(100, 2000, 100)], bill=["long", "short"] * 10)
    data, table = Dataset(X, Y, frame, SEEN), read_classes(frame)
    assert data.legend == table.legend and data.legend.columns[-2].kind == "measurement"
    np.testing.assert_array_equal(data.attributes, table.attributes)


def test_other_classes_may_be_a_frame_or_a_list(model):
    wanted = model.predict(TEST).predicted
    assert model.predict(TEST, shuffled(shuffled(CLASSES[~SEEN]), axis=1)).predicted == wanted
    assert model.predict(TEST, classes=["Quagga", "okapi"]).candidates == ("quagga", "okapi")
    with pytest.raises(InputError, match=r"no class 'okapy'.*Did you mean 'okapi'"):
        model.predict(TEST, classes=["okapy"])
    with pytest.raises(InputError, match="list of names"):
        model.with_classes(DATA.attributes)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"attribute_names": DATA.attribute_names[:9]}, "9 attribute names, but 10"),
        ({"class_names": ["twin"] * 20}, "occurs 20 times"),
        ({"seen": [2] * 20}, "True or False"),
    ],
)
def test_a_class_table_is_checked(changes, message):
    with pytest.raises(InputError, match=message):
        ClassTable(**vars(ClassTable.of(DATA)) | changes)


def test_ones_and_zeros_are_a_split(model):
    table = ClassTable(DATA.class_names, DATA.attribute_names, DATA.attributes, DATA.seen * 1)
    assert model.with_classes(table).candidates.class_names == model.candidates.class_names


def test_tensors_and_bfloat16_are_converted(model):
    torch = pytest.importorskip("torch")
    rounded = jnp.asarray(TEST, jnp.bfloat16)
    plain = np.asarray(rounded, np.float32)
    tensor, candidates = torch.tensor(plain), unseen_task(DATA)[2]
    for given in (rounded, tensor.bfloat16(), tensor.clone().requires_grad_()):
        assert (model.predict(given).confidence == model.predict(plain).confidence).all()
        assert (
            model.fitted.score(given, candidates) == model.fitted.score(plain, candidates)
        ).all()
        assert (Dataset(given, torch.zeros(len(plain)), [[1]], [True]).features == plain).all()


def test_a_fitted_method_refuses_nan(model):
    features, _, candidates = unseen_task(DATA)
    features[3, 2] = np.nan
    with pytest.raises(InputError, match="nan at row 3"):
        model.fitted.decide(features, candidates)


def test_usual_slips_work_or_say_what_to_pass():
    for features, labels in ((DATA.features, DATA.labels), (X, Y)):
        with pytest.raises(InputError, match="ZeroShotClassifier"):
            zsl.fit(features, labels)
    with pytest.raises(InputError, match="make a Dataset"):
        zsl.fit(X)
    tuned = zsl.sweep("eszsl", DATA, {"feature_ridge": (0.1, 1.0)}, progress=False)
    assert tuned.to_frame().feature_ridge.tolist() == [0.1, 1.0]
    assert "feature_ridge" in tuned._repr_html_()


def test_a_risk_out_of_reach_needs_no_search(monkeypatch):
    monkeypatch.delattr("scipy.stats.nbinom")
    monkeypatch.setattr("zsl_jax.selective.certificate._RISKS", [])
    assert not certify(np.arange(100), np.ones(100, bool), 1e-300).certified


def test_results_show_in_a_notebook_and_become_frames(model):
    found, hits = model.predict(DATA), model.search(DATA, "fur", len(DATA))
    for page in (found._repr_html_(), hits._repr_html_(), model._repr_html_()):
        assert "&lt;b&gt;x&lt;/b&gt;" in page and "<b>" not in page
    assert tuple(hits.to_frame().index) == hits.ids
    counts = model.calibrate(DATA, risk=0.5).calibration.to_frame().samples
    assert counts.to_dict() == Y[~DATA.train].value_counts().to_dict()


def test_photos_in_memory_are_photos(tmp_path):
    zsl.data.example_photos(tmp_path / "photos")
    backbone = tiny_model(tmp_path / "backbone", 0)
    data = zsl.data.embed(tmp_path / "photos", tmp_path / "data", backbone, progress=False)
    model, folder = zsl.fit(data, grid=GRID, progress=False), tmp_path / "photos/images/a acute"
    files = list(folder.glob("1*.png"))
    wanted = model.predict(files).confidence
    with files[0].open("rb") as opened:
        mixed = [opened, *files[1:]]
        np.testing.assert_allclose(model.predict(mixed).confidence, wanted, atol=1e-4)
    for given in (
        folder.glob("1*.png"),
        pd.Series(files),
        map(Image.open, files),
        [file.read_bytes() for file in files],
        [io.BytesIO(file.read_bytes()) for file in files],
        [np.asarray(Image.open(file).convert("RGB")) for file in files],
    ):
        np.testing.assert_allclose(model.predict(given).confidence, wanted, atol=1e-4)
    assert len(model.predict(Image.new("L", (data.features.shape[1], 20)))) == 1
    assert len(model.index(folder.glob("1*.png"))) == len(files)
    assert "<img" in model.search(map(Image.open, files), "acute")._repr_html_()
    with pytest.raises(InputError, match="not a whole image"):
        model.predict(b"no photo")
    with pytest.raises(InputError, match="Item 1"):
        model.predict([files[0].read_bytes(), b"no photo"])
    with pytest.raises(InputError, match="cannot read photos"):
        open_model().predict(Image.new("L", (32, 20)))
