from .answer import PhysicsStudies as PhysicsStudies
from .procedure import physics_studies as physics_studies
