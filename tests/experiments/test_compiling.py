"""The compiler's options: quick compiling, but not at the cost of training on batches."""

import os

import pytest

from experiments.configs import custom
from experiments.launch import _may_train
from zsl_jax.programs import shorten_waits


@pytest.mark.parametrize(
    ("launcher", "methods", "trains"),
    [
        ("szsc", (), False),
        ("compare", (), True),
        ("finetune", (), True),
        ("compare", ("eszsl", "lad"), False),
        ("compare", ("eszsl", "sse"), True),
        ("sensors", ("auto",), False),
    ],
)
def test_a_launcher_knows_whether_it_may_train(launcher, methods, trains):
    config = custom.get_config()
    config.methods = methods
    assert _may_train(launcher, config) == trains


@pytest.mark.parametrize("may_train", [False, True])
def test_training_keeps_the_new_emitters_and_a_users_flags_come_last(monkeypatch, may_train):
    monkeypatch.setattr("gc.set_threshold", lambda _: None)
    monkeypatch.setenv("XLA_FLAGS", "--mine")
    shorten_waits(may_train)
    ours, mine = os.environ["XLA_FLAGS"].split()
    assert ("disable_new_fusion_emitters" not in ours) == may_train and mine == "--mine"
