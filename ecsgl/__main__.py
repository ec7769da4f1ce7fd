"""`python -m ecsgl`."""

import sys

from ecsgl.cli import main

if __name__ == "__main__":
    sys.exit(main())
