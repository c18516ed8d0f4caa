import pytest

from tests.model.models import closed_model


@pytest.fixture
def model():
    return closed_model()
