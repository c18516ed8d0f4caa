"""The Tennessee Eastman plant: 15 faults of which 3 are unseen, 52 sensors, 20 attributes.

python -m experiments.sensors --config=tennessee_eastman --config.data.path=DIR --workdir=OUT
"""

from ml_collections import ConfigDict

from experiments.configs import custom

_USUAL = (4, 7, 10), (1, 6, 14), (8, 11, 12), (2, 3, 5), (9, 13, 15)


def get_config() -> ConfigDict:
    config = custom.get_config()
    config.sensors.named = tuple(tuple(f"fault {n}" for n in split) for split in _USUAL)
    config.sensors.splits = 40
    return config
