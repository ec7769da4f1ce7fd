"""Whether this program runs in a Jupyter kernel, whose user may be far from its display."""

import sys


def in_kernel() -> bool:
    ipython = sys.modules.get("IPython")
    return ipython is not None and hasattr(ipython.get_ipython(), "kernel")
