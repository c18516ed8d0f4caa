import pytest

from tests.model.models import default_model


@pytest.fixture
def model():
    return default_model()
