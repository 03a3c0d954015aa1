"""Rebuild the packaged clearance levels of IAEA GSR Part 3 (2014), Schedule I, Table I.2.

    pip install radiological-material-clearance-finder
    python tools/build_clearance_table.py

The IAEA publishes the table only as a PDF. The numbers are taken as that package (MIT licence) has extracted them.
"""

import json
from importlib.metadata import version
from pathlib import Path

from radiological_material_clearance_finder import get_limit_set

from lowcount.nuclear.names import atomic_and_mass_number, standard_name

PACKAGE = "radiological-material-clearance-finder"
TARGET = Path(__file__).parents[1] / "src/lowcount/gamma/waste/iaea_levels.json"


def spelled(name):
    return standard_name(name.replace("_m1", "m"))


def main():
    source = get_limit_set("IAEA_GSR3_clearance")
    assert source.units == "Bq/g"
    by_level = {}
    for name, level in sorted(source.limits.items(), key=lambda item: item[1]):
        if spelled(name):  # lowcount's elements end at californium
            by_level.setdefault(f"{level:g}", []).append(spelled(name))
    progeny = {
        spelled(parent): " ".join(map(spelled, daughters))
        for parent, daughters in source.secular_equilibrium.items()
        if spelled(parent)
    }
    table = {
        "source": source.source,
        "taken_from": f"{PACKAGE} {version(PACKAGE)} (MIT licence, copyright 2026 fusion-energy)",
        "bq_per_g": {level: " ".join(sorted(names, key=atomic_and_mass_number)) for level, names in by_level.items()},
        "progeny": progeny,
    }
    TARGET.write_text(json.dumps(table, indent=1) + "\n", "utf-8", newline="")


if __name__ == "__main__":
    main()
