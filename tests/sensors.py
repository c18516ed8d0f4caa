"""Sensors in very different units, whose classes differ in spread or in mean."""

import numpy as np

from zsl_jax import Dataset


def make_sensors(noise=8.0, shift=0.0):
    """Each attribute makes one sensor `noise` times as noisy, and moves it by `shift`."""
    random = np.random.default_rng(0)
    signatures = (random.permutation(np.arange(1, 16))[:, None] >> np.arange(4)) & 1
    labels = np.repeat(np.arange(15), 30)
    on = signatures[labels]
    values = random.normal(size=on.shape) * noise**on + shift * on
    features = values * [1e3, 1, 1e-3, 5] + [1e5, 75, 0.3, 0]
    return Dataset(features, labels, signatures, np.arange(15) < 12)
