import numpy as np

from experiments.framing import nearest_mean_accuracy


def test_a_cameras_background_earns_nothing():
    labels, cameras = np.repeat([0, 1], 4), np.repeat(np.arange(4), 2)
    animals = np.eye(2)[labels]
    assert nearest_mean_accuracy(animals, labels, cameras) == 1
    assert nearest_mean_accuracy(np.eye(4)[cameras], labels, cameras) == 0.5
