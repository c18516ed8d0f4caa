"""A small plant's readings, and ways to write and read them."""

import numpy as np

from zsl_jax.io.reading import FeatureSpec, read_samples
from zsl_jax.io.tables.kinds import Overrides

SENSORS = ("heat", "flow", "level")
FAULTS = np.repeat(["leak", "clog"], 12).tolist()
VALUES = np.random.default_rng(0).normal([60, 8, 130], 3, (24, 3)).round(2)
TIMES = [f"2026-05-12 23:{40 + n // 2}:{30 * (n % 2):02}" for n in range(24)]
CLASSES = "class,wet,loud\nleak,1,0\nclog,0,1\nburst,1,1\n"
SPEC = FeatureSpec(None, 3, SENSORS, are_readings=True)


def write(path, *rows, separator=","):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(separator.join(map(str, row)) + "\n" for row in rows))
    return path


def plant(folder, *rows, **options):
    write(folder / "samples.csv", *rows, **options)
    (folder / "classes.csv").write_text(CLASSES)
    return folder


def beside(*columns):
    """Rows of these columns' cells, and then of the readings."""
    return [(*cells, *values) for *cells, values in zip(*columns, VALUES, strict=True)]


def read(source, spec=SPEC, **kinds):
    return read_samples(source, spec, None, Overrides(kinds))
