"""SUN attributes: up to 717 scene classes, with 102 attributes.

python -m experiments.szsc --config=sun --config.data.path=DIR --workdir=OUT
"""

from ml_collections import ConfigDict

from experiments.configs import custom


def get_config() -> ConfigDict:
    return custom.get_config()
