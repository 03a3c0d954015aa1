"""The comparison of `benchmarks/transport_accuracy.py`, with fewer events."""

import runpy
from pathlib import Path

import pytest


@pytest.fixture(scope="module")
def accuracy():
    return runpy.run_path(str(Path(__file__).parents[2] / "benchmarks/transport_accuracy.py"))


@pytest.mark.parametrize(
    ("section", "scale"), [("A", 0.1), ("B", 0.1), ("C", 0.1), ("D", 0.2), ("F", 0.05), ("H", 0.2), ("I", 0.1)]
)
def test_the_engine_agrees_with_geant4(data, accuracy, section, scale):
    by_quantity = accuracy["compare"](section, data / "geant4", scale)
    assert by_quantity
    assert [miss for differences in by_quantity.values() for miss in accuracy["misses"](differences)] == []
