import tomllib
from fnmatch import fnmatch
from pathlib import Path

ROOT = Path(__file__).parents[2]


def test_a_wheel_would_hold_every_file_of_the_package():
    setup = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["tool"]["setuptools"]
    packages = {ROOT.joinpath(*name.split(".")) for name in setup["packages"]}
    for path in (ROOT / "hyopt").rglob("*"):
        if not path.is_file() or "__pycache__" in path.parts or ROOT / "hyopt" / "conf" in path.parents:
            continue
        package = next(folder for folder in path.parents if folder in packages)
        patterns = ["*.py"] if package == path.parent else []
        inside = path.relative_to(package).as_posix()
        assert any(fnmatch(inside, pattern) for pattern in patterns + setup["package-data"]["*"]), path
