"""Writes pictures that show no natural thing, for `--config.open_world.foreign`.

python -m experiments.foreign_pictures FOLDER
"""

import sys
from pathlib import Path

import numpy as np
from PIL import Image

from zsl_jax import load

_SIDE = 224
_NOISE_CELLS = 4, 8, 16, 56, 112


def write(folder: Path) -> None:
    """A subfolder each of 100 glyphs, 100 pictures of colour noise and ten plain colours."""
    random, glyphs = np.random.default_rng(0), load("glyphs").pictures
    assert glyphs is not None

    def noise(cells: int) -> np.ndarray:
        return random.integers(256, size=(cells, cells, 3), dtype=np.uint8)

    kinds = {
        "glyphs": list(random.choice(glyphs, 100, replace=False)),
        "noise": [noise(cells) for cells in _NOISE_CELLS for _ in range(20)],
        "plain": [noise(1) for _ in range(10)],
    }
    for kind, pictures in kinds.items():
        (folder / kind).mkdir(parents=True, exist_ok=True)
        for number, picture in enumerate(pictures):
            Image.fromarray(picture).resize((_SIDE, _SIDE)).save(folder / kind / f"{number}.png")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    write(Path(sys.argv[1]))
