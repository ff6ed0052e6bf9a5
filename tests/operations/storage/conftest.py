import pytest


@pytest.fixture(autouse=True)
def data_directory(settings, tmp_path):
    """Stored files of this test alone. The database stays where it is."""
    settings.DATA_DIR = tmp_path / "data"
    for name in ("tmp", "locks"):
        (settings.DATA_DIR / name).mkdir(parents=True)
    return settings.DATA_DIR
