import pytest

from lowcount.core.errors import MissingExtraError
from lowcount.transport.geant4 import Geant4


@pytest.fixture(scope="session")
def geant4():
    try:
        return Geant4()
    except MissingExtraError as error:
        pytest.skip(error.cause)
