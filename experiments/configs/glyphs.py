"""The built-in accented letters: no download, and grids small enough for a first run.

python -m experiments.szsc --config=glyphs --workdir=OUT
"""

from ml_collections import ConfigDict

from experiments.configs import custom


def get_config() -> ConfigDict:
    config = custom.get_config()
    config.data.path = "glyphs"
    config.grid.lad.latent_size = (64,)
    config.grid.lad.latent_weight = (0.01, 0.1, 1.0, 10.0)
    config.grid.lad.label_weight = (0.0001, 0.01)
    config.grid.lad.attribute_ridge = (0.0001, 0.01)
    for name in ("szsc_minus", "szsc"):
        config.grid[name].residual_size = (64,)
        config.grid[name].residual_label_weight = (0.01, 1.0)
    config.grid.liad.feature_ridge = (0.0001, 0.01, 1.0)
    config.grid.liad.attribute_ridge = (1e-6, 1e-2)
    config.grid.cca.feature_ridge = (0.0001, 0.01, 1.0)
    config.grid.cca.attribute_ridge = (1e-6, 1e-2)
    return config
