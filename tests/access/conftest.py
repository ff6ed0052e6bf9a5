import pytest

from tests.access.lab import Lab
from tests.backend.suggestions.belts import plain_embedder  # noqa: F401


@pytest.fixture
def lab(db, plain_embedder):  # noqa: F811
    return Lab().add_rows()
