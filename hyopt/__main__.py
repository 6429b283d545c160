"""`python -m hyopt`."""

import sys

from hyopt.app.cli import main

if __name__ == "__main__":
    sys.exit(main())
