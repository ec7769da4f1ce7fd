"""ecsgl: entities in, pictures out. Importing it makes no context and opens no window."""

import re
from pathlib import Path

from ecsgl.core import lazy

__version__ = "0.2.0"

# In a checkout, `components` and `systems` lie beside this folder. It has links to them, but Git
# for Windows writes those as text files.
if not Path(__path__[0], "components").is_dir():
    __path__.append(str(Path(__path__[0]).parent))

# The stub lists the public names. Each is imported on first use, so a program loads what it needs.
_STUB = Path(__path__[0], "__init__.pyi").read_text("utf-8")
_HOMES = {name: home for home, name in re.findall(r"from ecsgl\.(\S+) import\W+(\w+)", _STUB)}
__all__ = list(_HOMES)


def __getattr__(name):
    if name not in _HOMES:
        raise AttributeError(f"module 'ecsgl' has no attribute {name!r}", name=name)
    found = globals()[name] = lazy.load(f"{_HOMES[name]}:{name}")
    return found


def __dir__():
    return list({*globals(), *_HOMES})
