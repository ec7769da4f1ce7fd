"""What a frozen program needs, and no import statement names. cmap and freetype have hooks."""

import re
from importlib.util import find_spec
from pathlib import Path

from PyInstaller.utils.hooks import (
    collect_data_files,
    collect_dynamic_libs,
    collect_submodules,
    copy_metadata,
)

import ecsgl

_PACKAGE = Path(ecsgl.__file__).parent
_LINKED = ("components", "systems")
_HOMES = {"ecsgl": _PACKAGE} | {f"ecsgl/{n}": Path(ecsgl.__path__[-1], n) for n in _LINKED}
# Each file, with the folder that it installs in.
_FILES = {
    file: Path(name, file.parent.relative_to(home))
    for name, home in _HOMES.items()
    for file in home.rglob("*.*")
}
excludedimports = ["IPython", "jupyter_rfb"]  # A frozen program is in no notebook.


def _is_module(file: Path) -> bool:
    unused = {"_pyinstaller", "cli"} & {*_FILES[file].parts}
    return file.suffix == ".py" and not (unused or file.stem.startswith("__"))


def _named_modules() -> set[str]:
    """Those in calls of `require`, if their extras are installed."""
    source = "".join(file.read_text("utf-8") for file in _FILES if file.suffix == ".py")
    names = set(re.findall(r'\brequire\("([\w.]+)"', source)) - set(excludedimports)
    return {name for name in names if find_spec(name.partition(".")[0])}


_EXTRAS = _named_modules()
datas = [(str(file), str(to)) for file, to in _FILES.items() if file.suffix in (".glsl", ".pyi")]
datas += collect_data_files("fontpkg_inter")
if "slimgui" in _EXTRAS:  # It reads its own version.
    datas += copy_metadata("slimgui")
binaries = collect_dynamic_libs("glfw")
hiddenimports = [
    # ecsgl imports its own modules by name, as they are needed.
    *(".".join([*to.parts, file.stem]) for file, to in _FILES.items() if _is_module(file)),
    *_EXTRAS,
    *collect_submodules("glcontext"),
    "fontpkg_inter",
]
if "miniaudio" in _EXTRAS:  # Only its C module imports this.
    hiddenimports.append("_cffi_backend")
