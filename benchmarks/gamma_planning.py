"""What `gamma plan` predicts, against what counts of the planned length achieve.

    LOWCOUNT_DATA=... python benchmarks/gamma_planning.py [--trials 400] [--keep FOLDER]

It takes about five minutes of one core.
"""

import argparse
import tempfile
from functools import partial

import numpy as np
from gamma_data import HPGE, calibration, lbnl_file, lbnl_setup, point
from waste_scenes import NUCLIDES, Scene, activities

from lowcount import gamma
from lowcount.gamma.thinning import thinned


def compare(label, plan, name, count, trials):
    """`count` makes and assays one count of a given length."""
    (expected,) = (result for result in plan.results if result.nuclide == name)
    results = [count(plan.live_s)[name] for _ in range(trials)]
    value, sigma, limit = np.array([(r.value, r.counting_uncertainty, r.detection_limit) for r in results]).T
    cells = [label, name, f"{plan.live_s:.3g}", f"{expected.counting_uncertainty / expected.value:.1%}"]
    cells += [f"{sigma.mean() / value.mean():.1%}", f"{value.std() / value.mean():.1%}"]
    print("|", " | ".join(cells), f"| {limit.mean() / expected.detection_limit:.2f} |", flush=True)


def simulated(scene, bq, random, live_s, **options):
    return scene.assay(random.poisson(scene.rate(bq) * live_s), live_s, **options)


def precision_in_scenes(scenes, trials, random):
    for blank, name, bq, percent in (
        ("shielded", "Cs-137", (0, 20), 20),
        ("shielded", "Co-60", (20, 0), 10),
        ("shielded", "Co-60", (3, 0), 10),
        ("shielded", "Cs-137", (500, 20), 5),
        ("open", "Cs-137", (0, 10), 10),
    ):
        expected, scene = dict(zip(NUCLIDES, bq, strict=True)), scenes[blank]
        plan = gamma.plan(scene.calibration, precision_percent=percent, activities=expected, nuclides=name)
        compare(f"{blank} blank, {bq} Bq", plan, name, partial(simulated, scene, bq, random, nuclides=name), trials)


def precision_on_measured(folder, trials, random):
    """The first count and the planned ones are thinned from one long spectrum."""
    iaea, lbnl = (
        calibration("iaea", HPGE / "iaea2002/small.toml", folder),
        calibration("lbnl-5-15cm", lbnl_setup([5, 15]), folder),
    )
    for label, known, path, name, sample, first_share, percent in (
        ("IAEA mixture", iaea, HPGE / "iaea2002/chn/maritsmall.Chn", "Co-60", None, 0.002, 5),
        ("LBNL at 10 cm", lbnl, lbnl_file("Cs-137", 10), "Cs-137", point(10), 0.005, 7),
    ):
        whole, options = gamma.read(path), {"nuclides": name, "sample": sample}
        plan = gamma.plan(known, thinned(whole, first_share, random), precision_percent=percent, **options)
        assert plan.live_s < 0.02 * whole.live_s

        def count(live_s, whole=whole, known=known, options=options):
            return gamma.assay(thinned(whole, live_s / whole.live_s, random), known, **options)

        compare(f"{label}, from a first {first_share * whole.live_s:.2g} s", plan, name, count, trials)


def verdicts(scene, trials, random):
    print("\n| sum of fractions | kg | planned s | settled |")
    for level, mass in (0.0, 0.1), (0.5, 0.1), (2.0, 0.1):
        expected = dict(zip(NUCLIDES, activities(level), strict=True))
        plan = gamma.plan(scene.calibration, waste="iaea", activities=expected, nuclides=NUCLIDES, mass=mass)
        bq = activities(level) * mass
        counts = [simulated(scene, bq, random, plan.live_s, mass=mass, waste="iaea") for _ in range(trials)]
        print(
            f"| {level} | {mass} | {plan.live_s:.3g} | {np.mean([c.waste[0].settled for c in counts]):.1%} |",
            flush=True,
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=400)
    parser.add_argument("--keep", help="a folder in which to keep the calibrations")
    options, random = parser.parse_args(), np.random.default_rng(0)
    scenes = {blank: Scene.of(blank) for blank in ("shielded", "open")}
    print("| case | nuclide | planned s | predicted | stated by the assays | their scatter | limit over predicted |")
    precision_in_scenes(scenes, options.trials, random)
    with tempfile.TemporaryDirectory() as scratch:
        precision_on_measured(options.keep or scratch, options.trials, random)
    verdicts(scenes["shielded"], options.trials, random)


if __name__ == "__main__":
    main()
