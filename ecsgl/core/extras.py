"""Optional libraries, imported when they are first used."""

import importlib
from typing import Any

from ecsgl.core.errors import MissingExtraError


def require(module: str, extra: str) -> Any:
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise MissingExtraError(
            f'This needs {module}. In a checkout of ecsgl, run: pip install ".[{extra}]"'
        ) from error
