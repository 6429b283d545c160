"""`python -m hyopt`, which is also installed as `hyopt`."""

import signal
import sys

from hyopt.app.quick_imports import lasting_objects


def run() -> int:
    try:
        with lasting_objects():
            from hyopt.app.cli import main
            from hyopt.app.components import load_components

            load_components()
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    return main()


if __name__ == "__main__":
    sys.exit(run())
