"""Verdicts on random mixtures, against those of `radiological-material-clearance-finder`.

pip install radiological-material-clearance-finder
python benchmarks/waste_oracle.py [--trials 2000]
"""

import argparse
import re
from collections import Counter

import numpy as np
import radiological_material_clearance_finder as peer

from lowcount import gamma
from lowcount.gamma.waste.clearance import iaea_levels
from lowcount.nuclear import nuclide_names

TABLED = ("H-3", "C-14", "Co-60", "Ni-59", "Ni-63", "Sr-90", "Nb-94", "Tc-99", "I-129", "Cs-137", "Pu-241", "Cm-242")
CLASSES = {"Class A": "class A", "Class B": "class B", "Class C": "class C", "GTCC": "above class C"}


def material(bq_per_g, density=None):
    spelled = {re.sub("m$", "_m1", name.replace("-", "")): bq for name, bq in bq_per_g.items()}
    return peer.Material.from_specific_activities(spelled, density=density)


def clearance(trials, random):
    levels, worst, verdicts, differing = iaea_levels(), 0.0, Counter(), []
    for _ in range(trials):
        names = random.choice(list(levels), random.integers(1, 25), replace=False).tolist()
        mixture = {name: levels[name] / len(names) * 10 ** random.uniform(-2, 0.8) for name in names}
        ours, theirs = gamma.waste_verdict(mixture), peer.clearance_index(material(mixture), "IAEA_GSR3_clearance")
        verdicts[ours.verdict] += 1
        difference = abs(ours.sum_of_fractions / theirs.index - 1)
        worst = max(worst, difference)
        if difference > 1e-9 or (ours.verdict == "clear") != theirs.clearable:
            differing.append((ours.sum_of_fractions, theirs.index, ours.notes, theirs.excluded, theirs.credited))
    print(f"IAEA: {len(differing)} of {trials} differ; the sums by at most {worst:.1g}. {dict(verdicts)}")
    print(*differing[:5], sep="\n")


def classes(trials, random):
    others, verdicts, differing = [name for name in iaea_levels() if name in nuclide_names()], Counter(), []
    for _ in range(trials):
        names = {*random.choice(TABLED, random.integers(1, 5)).tolist(), *random.choice(others, 3).tolist()}
        mixture, density = {name: 10 ** random.uniform(-1, 7.3) for name in sorted(names)}, random.uniform(0.5, 8)
        rules = gamma.WasteRules("nrc", activated_metal=bool(random.integers(2)))
        ours = gamma.waste_verdict(mixture, rules, density_g_cm3=density).verdict
        theirs = CLASSES[peer.nrc_waste_class(material(mixture, density), metal=rules.activated_metal)]
        verdicts[ours] += 1
        differing += [(ours, theirs, mixture, density)] * (ours != theirs)
    print(f"10 CFR 61.55: {len(differing)} of {trials} differ. {dict(verdicts)}")
    print(*differing[:5], sep="\n")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=2000)
    trials = parser.parse_args().trials
    clearance(trials, np.random.default_rng(0))
    classes(trials, np.random.default_rng(1))


if __name__ == "__main__":
    main()
