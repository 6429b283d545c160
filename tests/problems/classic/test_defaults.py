"""The quick part of the trial of defaults in benchmarks/defaults_classic.py."""

import pytest

from benchmarks import generated_classic, generated_functions
from benchmarks.defaults_classic import shortfall

CLASSIC = {kind.name: kind for kind in generated_classic.KINDS}
FUNCTIONS = {kind.name: kind for kind in generated_functions.KINDS}


@pytest.mark.parametrize("name", [name for name, kind in CLASSIC.items() if kind.sizes[0] <= 16])
def test_the_default_matches_enumeration_on_small_instances(name):
    found = shortfall(CLASSIC[name], CLASSIC[name].sizes[0] - 1, 0, evaluations=50_000)
    assert found.reference == "enumeration" and found.of_gain == 0


@pytest.mark.parametrize(
    ("name", "size"),
    [
        ("QAP, heavy-tailed flows", 20),
        ("QAP, hubs", 30),
        ("TSP, nested clusters", 200),
        ("Max-Cut, heavy-tailed", 60),
        ("QUBO, two scales", 100),
    ],
)
def test_the_default_keeps_up_where_losses_span_orders_of_magnitude(name, size):
    for seed in range(3):
        found = shortfall(CLASSIC[name], size, seed, ["ls"], evaluations=600_000)
        assert max(found.of_value, found.of_gain) <= 1


@pytest.mark.parametrize("name", [name for name in FUNCTIONS if name.startswith(("Bits", "Orders"))])
def test_the_default_matches_enumeration_on_small_functions(name):
    found = shortfall(FUNCTIONS[name], 8 if name.startswith("Bits") else 5, 0, evaluations=2000)
    assert found.reference == "enumeration" and found.of_gain == 0
