"""PyInstaller does not follow an editable install."""

from pathlib import Path
from typing import Any

import ecsgl


def pre_find_module_path(api: Any) -> None:
    api.search_dirs = [str(Path(ecsgl.__file__).parents[1])]
