"""The field types of the motion components and the camera rigs."""

from ecsgl.core import checks
from ecsgl.ecs import field_types

AMOUNT = field_types.scalar("d", checks.not_negative)
NUMBER = field_types.scalar("d", checks.finite)
ENTITY = field_types.ENTITY
FLAG = field_types.BY_ANNOTATION[bool]
