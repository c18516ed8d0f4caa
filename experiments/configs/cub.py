"""Caltech-UCSD Birds: 150 seen and 50 unseen species, with 312 attributes (288 in 2010).

python -m experiments.szsc --config=cub --config.data.path=DIR --workdir=OUT
"""

from ml_collections import ConfigDict

from experiments.configs import custom


def get_config() -> ConfigDict:
    config = custom.get_config()
    config.data.subject = "bird"
    config.retrieval.vectors = "sentence-transformers/all-MiniLM-L6-v2"
    config.grid.szsc_minus.residual_size = config.grid.szsc.residual_size = (64, 128, 256)
    return config
