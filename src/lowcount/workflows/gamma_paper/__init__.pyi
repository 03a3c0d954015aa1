from .answer import Comparison as Comparison
from .procedure import compare as compare
