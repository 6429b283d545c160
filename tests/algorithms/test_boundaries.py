"""Only the core counts work. A method that kept its own count could overrun a budget or break a resume."""

import ast
from pathlib import Path

import pytest

import hyopt

ROOT = Path(hyopt.__file__).parent


def trespasses(code):
    for node in ast.walk(ast.parse(code)):
        if isinstance(node, ast.Attribute | ast.Subscript):
            owner = ast.unparse(node.value)
            writes_counter = isinstance(node.ctx, ast.Store) and owner.endswith("tally")
            is_private = owner in ("evaluator", "fork") and getattr(node, "attr", "").startswith("_")
            if writes_counter or is_private or getattr(node, "attr", "") == "pay":
                yield ast.unparse(node)
        elif isinstance(node, ast.alias) and node.name in ("pay", "pay_for", "Backend"):
            yield node.name


def test_methods_and_operators_leave_the_counting_to_the_evaluator():
    paths = [*ROOT.glob("algorithms/**/*.py"), *ROOT.glob("operators/**/*.py")]
    assert len(paths) > 30
    assert [(path.name, found) for path in paths for found in trespasses(path.read_text("utf-8"))] == []


@pytest.mark.parametrize(
    "code",
    ["tally.steps += 1", "walker.ledger.tally['stop'] = 0", "evaluator._backend", "ledger.pay(t, 0, 1)"],
)
def test_a_trespass_is_seen(code):
    assert [*trespasses(code)]
