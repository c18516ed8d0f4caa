"""aPascal and aYahoo: 20 seen and 12 unseen classes, 64 attributes. Not measured here.

python -m experiments.szsc --config=apy --config.data.path=DIR --workdir=OUT
"""

from ml_collections import ConfigDict

from experiments.configs import custom


def get_config() -> ConfigDict:
    config = custom.get_config()
    config.grid.lad.latent_size = (16, 64)  # Below and above the number of seen classes.
    config.grid.szsc_minus.residual_size = config.grid.szsc.residual_size = (16, 64)
    return config
