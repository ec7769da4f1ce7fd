"""PyInstaller does not see what the package adds to its own path."""

from typing import Any

import ecsgl


def pre_safe_import_module(api: Any) -> None:
    for folder in ecsgl.__path__[1:]:
        api.append_package_path(folder)
