"""The kinds of column that the ready parts are made of."""

from dataclasses import replace
from typing import Any

from ecsgl.core import checks
from ecsgl.core.checks import Check
from ecsgl.ecs import field_types


def _checked(base: type, check: Check[Any]) -> field_types.Kind[Any]:
    return replace(
        field_types.BY_ANNOTATION[base], cell=lambda label, value: (check(label, value),)
    )


AMOUNT = _checked(float, checks.not_negative)
NUMBER = _checked(float, checks.finite)
ENTITY = _checked(int, checks.whole(0, 2**63 - 1))
FLAG = field_types.BY_ANNOTATION[bool]
