"""Animals with Attributes: 40 seen and 10 unseen classes, 85 attributes.

python -m experiments.szsc --config=awa --config.data.path=DIR --workdir=OUT
"""

from ml_collections import ConfigDict

from experiments.configs import custom


def get_config() -> ConfigDict:
    config = custom.get_config()
    config.grid.lad.latent_size = (16, 64)  # Below and above the number of seen classes.
    config.grid.szsc_minus.residual_size = config.grid.szsc.residual_size = (16, 64)
    return config
