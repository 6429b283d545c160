"""What an editor, which runs no code, knows of the names in `hyopt`."""

import re
from collections import Counter
from pathlib import Path

import jedi

import hyopt


def test_an_editor_finds_each_definition_with_its_docstring():
    project = jedi.Project(Path(hyopt.__file__).parents[1])
    assert "maximize" in hyopt.__all__
    for name in hyopt.__all__:
        script = jedi.Script(
            f"import hyopt; hyopt.{name}", project=project, environment=jedi.InterpreterEnvironment()
        )
        [found], real = script.goto(follow_imports=True), getattr(hyopt, name)
        assert found.full_name == f"{real.__module__}.{name}"
        summary = found.docstring(raw=True).partition("\n")[0]
        assert summary and real.__doc__.startswith(summary), name


def test_no_two_classes_share_a_name():
    sources = [path.read_text("utf-8") for path in Path(hyopt.__file__).parent.rglob("*.py")]
    names = Counter(re.findall(r"^class _?(\w+)", "\n".join(sources), re.M))
    assert [name for name, count in names.items() if count > 1] == []
