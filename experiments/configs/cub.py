"""Caltech-UCSD Birds: 150 seen and 50 unseen species, 312 attributes.

python -m experiments.szsc --config=cub --config.data.path=DIR --workdir=OUT
"""

from ml_collections import ConfigDict

from experiments.configs import custom


def get_config() -> ConfigDict:
    return custom.get_config()
