"""A progress bar, for work that someone is waiting for at a terminal."""

import sys
import threading
from functools import cache
from typing import Any

PATIENCE = 0.5  # Seconds of work before a bar appears.


def progress_bar(total: int | None, unit: str, title: str | None = None) -> Any:
    """A tqdm bar on standard error. It writes nothing unless that is a terminal."""
    silent = not sys.stderr.isatty()
    return _bar_type()(
        desc=title, total=total, unit=unit, leave=False, delay=PATIENCE, miniters=0, disable=silent
    )


@cache
def _bar_type() -> Any:
    from tqdm import tqdm

    # tqdm's own lock is a semaphore between processes, which a killed program leaves behind.
    return type("Bar", (tqdm,), {"_lock": threading.RLock()})
