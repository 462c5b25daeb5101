import pytest

from tests.web.helpers import running_site, sample


@pytest.fixture(scope="session")
def site():
    with running_site() as running:
        yield running


@pytest.fixture(scope="session")
def forum(site):
    """The name of a collection that holds the sample. Tests leave it unchanged."""
    return site.load(sample())
