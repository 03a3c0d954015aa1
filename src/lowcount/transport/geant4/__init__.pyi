from .engine import Geant4 as Geant4
from .installation import Installation as Installation
from .installation import find_installation as find_installation
