import shutil

import numpy as np
import pytest
import scipy.io

from zsl_jax.data import load
from zsl_jax.data.benchmarks import releases, splits
from zsl_jax.errors import InputError

pytestmark = pytest.mark.usefixtures("parse_mat_in_process")


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def numbered(names):
    return "".join(f"{number:6}\t{name}\n" for number, name in enumerate(names, 1))


def add_features(folder, files):
    """In reverse order, each row holding its photo's position in `files`."""
    np.save(folder / "features.npy", np.arange(len(files))[::-1, None])
    write(folder, {"samples.csv": "\n".join(["id", *files[::-1]])})


def write_awa(folder):
    write(
        folder,
        {
            "classes.txt": numbered(["ox", "blue+whale"]),
            "predicates.txt": numbered(["black", "big"]),
            "predicate-matrix-continuous.txt": " -1.00 50.00\n 3.00 90.00\n",
            "testclasses.txt": "blue+whale\n",
            "Features/ResNet101/AwA2-filenames.txt": "blue+whale_10001.jpg\nox_10001.jpg\n",
            "Features/ResNet101/AwA2-labels.txt": "2\n1\n",
            "Features/ResNet101/AwA2-features.txt": "0.5 1\n2 3\n",
        },
    )


def write_cub(folder):
    write(
        folder,
        {
            "classes.txt": numbered(f"{number:03}.Bird" for number in range(1, 201)),
            "images.txt": numbered(["001.Bird/a.jpg", "002.Bird/b.jpg"]),
            "image_class_labels.txt": "2 2\n1 1\n",
            "attributes/attributes.txt": numbered(["has_size::large_(16_-_32_in)", "has_eye::red"]),
            "attributes/class_attribute_labels_continuous.txt": "1.5 0.0\n" * 200,
            "attributes/image_attribute_labels.txt": (
                "1 1 1 4 2.1\n1 2 0 1 2\n2 1 0 3 0  1.5\n2 2 1 2 9\n"
            ),
        },
    )
    add_features(folder, ["/home//a.jpg", "C:\\b.jpg"])


def write_apy(folder):
    write(
        folder,
        {
            "class_names.txt": "".join(f"c{number}\n" for number in range(1, 33)),
            "attribute_names.txt": "2D Boxy\nTail\n",
            "apascal_train.txt": "a.jpg c1 1 1 1 9 1 0\na.jpg c1 2 2 5 5 0 0\n",
            "apascal_test.txt": "b.jpg c2 1 1 5 5 0 1\n",
            "ayahoo_test.txt": "c.jpg c21 1 1 5 5 1 1\n",
        },
    )
    add_features(folder, ["a.jpg", "a.jpg#2", "b.jpg", "c.jpg"])


def unseen(data):
    return {name for name, seen in zip(data.class_names, data.seen, strict=True) if not seen}


def test_awa_with_its_own_features_and_a_users_split(tmp_path):
    write_awa(tmp_path)
    data = load(tmp_path)
    assert (data.labels.tolist(), data.features[0].tolist()) == ([1, 0], [0.5, 1])
    assert np.isnan(data.attributes[0, 0])
    assert unseen(data) == {"blue+whale"}
    write(tmp_path, {"mine.txt": "Ox\n"})
    assert unseen(load(tmp_path, tmp_path / "mine.txt")) == {"ox"}
    with pytest.raises(InputError, match="Did you mean 'proposed'"):
        load(tmp_path, "propsed")


def test_cub_answers_that_were_not_visible_are_unknown(tmp_path):
    write_cub(tmp_path)
    data = load(tmp_path)
    assert (data.labels.tolist(), data.features[:].tolist()) == ([0, 1], [[0], [1]])
    np.testing.assert_array_equal(data.sample_attributes, [[100, np.nan], [0, 100]])
    assert data.attributes[0].tolist() == [1.5, 0]  # In percent, like the answers.
    add_features(tmp_path, ["a.jpg", "bb.jpg"])
    with pytest.raises(InputError, match=r"Did you mean 'b\.jpg'"):
        load(tmp_path)
    (tmp_path / "features.npy").unlink()
    with pytest.raises(InputError, match="no features"):
        load(tmp_path)


def test_xlsa17s_lists_must_count_samples_in_the_releases_order(tmp_path):
    write_apy(tmp_path)
    lists = tmp_path / "mine.mat"
    scipy.io.savemat(lists, {"trainval_loc": [1, 4], "test_unseen_loc": [3]})
    data = load(tmp_path, lists)
    assert (unseen(data), data.train.tolist()) == ({"c2"}, [True, False, False, True])
    scipy.io.savemat(lists, {"trainval_loc": [3], "test_unseen_loc": [1]})
    with pytest.raises(InputError, match="another order"):
        load(tmp_path, lists)


def test_apy_has_a_sample_for_each_object(tmp_path):
    write_apy(tmp_path)
    data = load(tmp_path)
    assert data.ids == ("a.jpg", "a.jpg#2", "b.jpg", "c.jpg")
    assert data.attributes[0].tolist() == [0.5, 0]
    assert data.train.tolist() == [True, True, True, False]


FEATURES = np.arange(12.0).reshape(4, 3)
VGG = {
    50: {
        releases.VGG_AWA: {
            "train_feat": FEATURES[:, :2],
            "train_labels": [1, 2],
            "test_feat": FEATURES[:, 2:],
            "test_labels": [30],
        },
        "predicateMatrixContinuous.mat": {"predicateMatrixContinuous": np.ones((50, 5))},
    },
    32: {
        releases.VGG_APY: {"cnn_feat": FEATURES},
        "class_attributes.mat": {"labels": [1, 2, 30], "class_attributes": np.ones((32, 5))},
    },
    200: {
        releases.VGG_CUB: {"cnn_feat": FEATURES},
        "image_class_labels.mat": {"imageClassLabels": [[1, 1], [2, 2], [3, 30]]},
        "class_attribute_labels_continuous.mat": {"classAttributes": np.ones((5, 200))},
        "train_test_split.mat": {"train_cid": [1, 2], "test_cid": [30]},
    },
}


@pytest.mark.parametrize("classes", VGG)
def test_the_vgg_release(tmp_path, classes):
    for name, variables in VGG[classes].items():
        scipy.io.savemat(tmp_path / name, variables)
    write(tmp_path, {"attributes.txt": numbered("abcde")})
    data = load(tmp_path)
    assert (data.attribute_names, data.notes) == (tuple("abcde"), ())
    np.testing.assert_array_equal(data.features, FEATURES.T)
    assert data.attributes.shape == (classes, 5)
    assert (data.labels.tolist(), data.train.tolist()) == ([0, 1, 29], [True, True, False])


@pytest.mark.parametrize(
    ("release", "name", "samples"),
    [("cub2011", "CUB", 11788), ("sun", "SUN", 14340), ("apy", "APY", 15339)],
)
def test_published_annotations_agree_with_xlsa17(real_data, tmp_path, release, name, samples):
    folder = shutil.copytree(
        real_data / "formats" / release, tmp_path / release, copy_function=shutil.copyfile
    )
    folder.chmod(0o755)
    np.save(folder / "features.npy", np.arange(samples)[:, None])
    xlsa17 = real_data / "formats" / "xlsa17" / name
    published = scipy.io.loadmat(xlsa17 / "att_splits.mat")
    data = load(folder, xlsa17 / "att_splits.mat")
    order = [data.class_names.index(cell.item()) for cell in published["allclasses_names"].ravel()]
    np.testing.assert_allclose(data.attributes[order], published["original_att"].T, atol=1e-4)
    assert data.train.sum() == len(published["trainval_loc"])
    expected = set((xlsa17 / "testclasses.txt").read_text().split())
    assert unseen(data) == unseen(load(folder, "proposed")) == expected
    assert set(splits.SUN["paper"]) <= set(data.class_names) or name != "SUN"


def test_published_awa(real_data, tmp_path):
    for file in (real_data / "formats" / "awa").iterdir():
        shutil.copyfile(file, tmp_path / file.name)
    add_features(tmp_path, ["antelope/antelope_10001.jpg", "giant+panda_10002.jpg"])
    data = load(tmp_path)
    assert np.isnan(data.attributes).sum() == 4
    assert data.train.tolist() == [False, True]
    expected = (real_data / "formats/xlsa17/AWA2/testclasses.txt").read_text().split()
    assert unseen(load(tmp_path, "proposed")) == set(expected)


@pytest.mark.parametrize(
    "name",
    [
        "xlsa17/APY",
        "xlsa17/AWA2",
        "xlsa17/CUB",
        "xlsa17/SUN",
        "xlsa17-older/AWA1",
        "xlsa17-older/AWA2",
    ],
)
def test_published_xlsa17_splits(real_data, tmp_path, name):
    published = scipy.io.loadmat(
        shutil.copy(real_data / "formats" / name / "att_splits.mat", tmp_path)
    )
    labels = np.ones(
        sum(len(published[f"{part}_loc"]) for part in ("trainval", "test_seen", "test_unseen"))
    )
    labels[published["test_unseen_loc"].astype(int) - 1] = 2
    scipy.io.savemat(
        tmp_path / "res101.mat", {"features": np.ones((2, len(labels))), "labels": labels}
    )
    data = load(tmp_path)
    assert data.train.sum() == len(published["trainval_loc"])
    assert np.isnan(data.attributes).sum() == (4 if "AWA" in name else 0)
    assert any("test_seen_loc share" in note for note in data.notes) == ("older" in name)
    assert not any("differs" in note for note in data.notes)
