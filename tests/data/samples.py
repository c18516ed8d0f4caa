"""Small data shared by the tests of the readers."""

import h5py
import numpy as np
import scipy.io

from zsl_jax.data import Dataset

CLASSES = (
    "class,split,stripes,size\nzebra,seen,1,0.5\nCafé au lait,seen,0,1250.25\nokapi,unseen,1,\n"
)
SAMPLES = "id,class\na,zebra\nb,Café au lait\nc,okapi\nd,\n"


def write_tables(folder, classes=CLASSES, samples=SAMPLES, **others):
    np.save(folder / "features.npy", np.arange(8, dtype=np.float32).reshape(4, 2))
    for stem, text in {"classes": classes, "samples": samples, **others}.items():
        (folder / f"{stem}.csv").write_text(text, encoding="utf-8")
    return folder


def awkward_dataset():
    """Has everything that a layout might lose."""
    rng = np.random.default_rng(0)
    return Dataset(
        rng.normal(size=(6, 6)).astype(np.float32),
        [0, 0, 1, 2, 3, 2],
        [[-1, 1 / 3, np.nan], [100, 1.234, 0], [1e-9, 2, 3], [0, 0, 0], [5, 5, 5]],
        [True, True, True, False, True],
        train=[True, False, True, True, False, True],
        class_names=["=1+1", "<b>x</b>", "a_b $5 & 50%", 'é, "ü";\n鳥', "'-NA"],
        attribute_names=["@wing", "+1", "tail, long"],
        ids=["001", "1", "-3", "a/b.jpg", "c/b.jpg", "NaN"],
        sample_attributes=np.where(rng.random((6, 3)) < 0.2, np.nan, rng.random((6, 3))),
        backbone="some/model#v1-0123456789abcdef",
    )


def assert_same(first, second):
    for name, value in vars(first).items():
        if name != "marked":  # Which only tells where `train` came from.
            np.testing.assert_array_equal(np.asarray(vars(second)[name]), np.asarray(value), name)


def texts(*names):
    return np.array(names, object)[:, None]


def save_v73(path, variables):
    """Writes as MATLAB does: axes reversed, and a cell as references to UTF-16 codes."""
    with h5py.File(path, "w", userblock_size=512) as file:
        for name, value in variables.items():
            value = np.atleast_2d(value)
            if value.dtype != object:
                file[name] = value.T
                continue
            cells = file.create_dataset(name, (1, value.size), h5py.ref_dtype)
            for index, text in enumerate(value.ravel()):
                codes = np.frombuffer(text.encode("utf-16-le"), "<u2")[:, None]
                node = file.create_dataset(f"#refs#/{name}{index}", data=codes)
                node.attrs["MATLAB_class"] = np.bytes_("char")
                cells[0, index] = node.ref


def write_xlsa17(folder, save=scipy.io.savemat, **changes):
    """A change to None drops the variable."""
    samples = {
        "features": np.arange(10.0).reshape(2, 5),
        "labels": np.array([[1], [2], [3], [1], [2]], np.uint8),
        "image_files": texts("/x//a.jpg", "/x/b.jpg", "/x/b.jpg", "/x/é.jpg", "/x/e.jpg"),
    }
    splits = {
        "att": np.array([[1.0, 0, 0.6], [0, 1, 0.8]]),
        "original_att": np.array([[50.0, -1, 30], [0, 80, 40]]),
        "allclasses_names": texts("ox", "grizzly+bear", "seal"),
        "trainval_loc": np.array([[5], [1], [2]], np.uint16),
        "test_seen_loc": np.array([[4]], np.uint16),
        "test_unseen_loc": np.array([[3]], np.uint16),
    }
    for name, value in changes.items():
        (samples if name in samples else splits)[name] = value
    for file, variables in (("res101.mat", samples), ("att_splits.mat", splits)):
        save(folder / file, {name: value for name, value in variables.items() if value is not None})
    return folder
