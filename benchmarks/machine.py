"""What a run was made on."""

from __future__ import annotations

import os
import platform
import re
import shutil
import subprocess
from typing import Any

import moderngl


def describe() -> dict[str, Any]:
    settings: dict[str, Any] = {"backend": "egl"}
    context = moderngl.create_context(standalone=True, **settings)
    info = context.info
    context.release()
    return {
        "cpu": _cpu(),
        "cores": os.cpu_count(),
        "renderer": info["GL_RENDERER"],
        "opengl": info["GL_VERSION"],
        "system": platform.platform(),
        "python": platform.python_version(),
    }


def _cpu() -> str:
    names = []
    if shutil.which("lscpu"):  # On ARM, /proc/cpuinfo has only part numbers.
        listing = subprocess.check_output(["lscpu"], text=True, env=os.environ | {"LC_ALL": "C"})
        names = re.findall(r"^\s*Model name:\s*(\w.*)", listing, re.MULTILINE)
    return names[0] if names else platform.machine()
