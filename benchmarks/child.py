"""The process of one case. It answers once when it is warm, then once for each turn asked of it."""

from __future__ import annotations

import json
import os
import sys
import time

import numpy as np

from benchmarks.case import Case
from benchmarks.mixed import programs


def main(target: str, workload: str, n: str, picture_file: str) -> None:
    answers = os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(2, 1)  # What a library prints must not be taken for an answer.
    case = (programs.Case if workload in programs.PROGRAMS else Case)(target, workload, int(n))
    if workload == "first_image":
        case.peer.image()
    ready = {"setup_s": case.setup_s, "image_at": time.time()}
    np.save(picture_file, case.picture())  # Every row of a workload is at the same frame here.
    print(json.dumps(ready), file=answers)
    for seconds in sys.stdin:
        print(json.dumps(case.turn(float(seconds))), file=answers)
    os._exit(0)  # Tearing down 100,000 objects is slow and is not what is measured.


if __name__ == "__main__":
    main(*sys.argv[1:])
