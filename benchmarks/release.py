"""The last release, from git, as a peer."""

import io
import os
import subprocess
import tarfile
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

COMMIT = "48cca46"
"""That of 0.1.0."""
ROOT = Path(__file__).parents[1]
_WITHOUT_HELP_CHECK = "import argparse\nargparse.ArgumentParser._check_help = lambda *_: None\n"


@contextmanager
def environments() -> Iterator[tuple[dict[str, str], dict[str, str]]]:
    """The variables under which `python -P` runs the release, and this version. Their kernel caches are empty."""
    archive = subprocess.run(["git", "archive", COMMIT], cwd=ROOT, capture_output=True)
    if archive.returncode:
        raise SystemExit(f"This topic needs a clone that has commit {COMMIT}. Try `git fetch --unshallow`.")
    with tempfile.TemporaryDirectory() as folder:
        with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
            files.extractall(Path(folder, "release"), filter="data")
        # Python 3.14 refuses one of Hydra's help texts, which this version gets round in `flag_parser`.
        main = Path(folder, "release/hyopt/__main__.py")
        main.write_text(_WITHOUT_HELP_CHECK + main.read_text("utf-8"), "utf-8")
        release, present = (
            os.environ
            | {"PYTHONPATH": str(source), "NUMBA_CACHE_DIR": f"{folder}/kernels", "OMP_NUM_THREADS": "1"}
            for source in (Path(folder, "release"), ROOT)
        )
        yield release, present
