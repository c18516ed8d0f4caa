import pytest

from zsl_jax.data import limits
from zsl_jax.data.benchmarks import mat, mat_process


@pytest.fixture
def parse_mat_in_process(monkeypatch):
    """Saves starting a process for each .mat file, in tests whose files are not damaged."""

    def copy(source, target, names):
        mat_process.copy(str(source), str(target), str(limits.MAT_VALUES), *names)

    monkeypatch.setattr(mat, "_copy_variables", copy)
