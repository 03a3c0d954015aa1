from .writing import check_name as check_name
from .writing import write as write
