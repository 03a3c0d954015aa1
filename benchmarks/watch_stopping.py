"""How often `--watch --waste iaea` wrongly says clear, and how soon it clears a sample at a tenth of the level.

    LOWCOUNT_DATA=... python benchmarks/watch_stopping.py [--trials 2000] [--scene shielded:1] [--part wrong]

Every decision is the product's own: `gamma.assay`, and then the watch's rule. Each trial draws its own error of the
calibration. All of it takes about 15 minutes of one core.
"""

import argparse

import numpy as np
from waste_scenes import CALIBRATION_UNCERTAINTY, LEVEL_BQ_KG, NUCLIDES, Scene, activities

from lowcount import gamma
from lowcount.core.errors import InputError
from lowcount.gamma.waste.sums import Proof

SCENES = ("shielded:1", "shielded:0.1", "shielded:0.01")
"""The blank and the sample's mass in kg. The first has a few counts and no background; the last mostly background."""
LOOKS = 50
"""In the time that the fixed count takes."""


def true_rate(scene, mass, level, random, cobalt_share=0.5):
    return scene.rate(activities(level, cobalt_share) * mass * random.normal(1, CALIBRATION_UNCERTAINTY))


def watched_verdict(scene, counts, live_s, mass):
    try:
        return scene.assay(counts, live_s, mass=mass, waste="iaea").waste[0].case.verdict(Proof(repeated=True)).verdict
    except InputError:  # too few counts as yet, which the watch waits out
        return None


def planned_s(scene, mass):
    expected = dict(zip(NUCLIDES, activities(0.5), strict=True))
    options = {"activities": expected, "nuclides": NUCLIDES, "mass": mass, "method": "peak"}
    return gamma.plan(scene.calibration, waste="iaea", **options).live_s


def fixed_times_s(scene, mass, trials, random):
    """The times in which peaks clear half the level 95 % of the time: by `--waste`, and by value + 1.645 u alone."""
    live_s, bounds = planned_s(scene, mass), []
    for _ in range(trials):
        counts = random.poisson(true_rate(scene, mass, 0.5, random) * live_s)
        answer = scene.assay(counts, live_s, mass=mass, waste="iaea", method="peak")
        counting = np.hypot(*(result.counting_uncertainty for result in answer))
        value = sum(result.value for result in answer)
        plain = (value + 1.645 * np.hypot(counting, CALIBRATION_UNCERTAINTY * value)) / LEVEL_BQ_KG
        bounds.append((answer.waste[0].upper, plain))
    # Near the planned time, a bound's distance from the truth goes with the inverse root of the time.
    return live_s * ((np.quantile(bounds, 0.95, axis=0) - 0.5) / 0.5) ** 2


def stopping_times_s(scene, mass, step_s, trials, random):
    """The first three looks are passed over, which can only make a stop later."""
    stops = []
    for _ in range(trials):
        rate, looks = true_rate(scene, mass, 0.1, random), 4
        counts = random.poisson(rate * step_s * looks)
        while watched_verdict(scene, counts, looks * step_s, mass) != "clear":
            counts, looks = counts + random.poisson(rate * step_s), looks + 1
        stops.append(looks * step_s)
    return np.array(stops)


def wrong_clears(scene, mass, step_s, trials, gate, random):
    """For each trial that is cleared in 40 looks up to ten fixed times, its peaks' shortfall; or else None."""
    times = step_s * np.append(np.arange(4, 25, 2), np.geomspace(26, 10 * LOOKS, 29))
    energy_kev = scene.calibration.shape.edges_kev[1:]
    near = np.flatnonzero((np.abs(energy_kev[:, None] - [661.9, 1173.5, 1332.7]) < 3).any(axis=1))
    background = scene.background_rate[near]
    signal = scene.rate(activities(1.0) * mass)[near] - background
    weight = signal / (signal + 2 * background)
    for trial in range(trials):
        cobalt_share = (0.5, 0.0, 0.5, 1.0)[trial % 4]
        rate = true_rate(scene, mass, 1.0, random, cobalt_share)
        nominal = scene.rate(activities(1.0, cobalt_share) * mass)[near]
        in_peaks = random.poisson(np.outer(np.diff(times, prepend=0), rate[near])).cumsum(axis=0)
        of_calibration = CALIBRATION_UNCERTAINTY * times * (weight @ (nominal - background))
        sigmas = (in_peaks @ weight - times * (weight @ nominal)) / np.sqrt(
            times * (weight**2 @ nominal) + of_calibration**2
        )
        counts, counted_s = np.zeros(len(rate)), 0.0
        for look in np.flatnonzero(sigmas < -gate):
            counts, counted_s = counts + random.poisson(rate * (times[look] - counted_s)), times[look]
            counts[near] = in_peaks[look]
            if watched_verdict(scene, counts, counted_s, mass) == "clear":
                yield -sigmas[look]
                break
        else:
            yield None


def run(scene, mass, part, trials, gate):
    random, step_s = np.random.default_rng(1), planned_s(scene, mass) / LOOKS
    if part != "wrong":
        fixed, plain = fixed_times_s(scene, mass, trials // 2, random)
        stops = stopping_times_s(scene, mass, step_s, trials // 20, random)
        mean, error = stops.mean(), stops.std() / np.sqrt(len(stops))
        print(f"  fixed count {fixed:.3g} s (planned {step_s * LOOKS:.3g} s; by value + 1.645 u alone {plain:.3g} s)")
        print(f"  mean stop {mean:.3g} +/- {error:.2g} s: {mean / fixed:.3f} of it ({mean / plain:.3f})", flush=True)
    if part != "stop":
        cleared = []
        for done, shortfall in enumerate(wrong_clears(scene, mass, step_s, trials, gate, np.random.default_rng(2)), 1):
            cleared += [shortfall] if shortfall else []
            if done % 200 == 0 or done == trials:
                least = min(cleared, default=np.nan)
                print(f"  wrongly clear: {len(cleared)} of {done}, each {least:.1f} sigmas short or more", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=2000)
    parser.add_argument("--scene", action="append", help=f"blank:kg; by default {', '.join(SCENES)}")
    parser.add_argument("--part", choices=["stop", "wrong"])
    parser.add_argument("--gate", type=float, default=1.7, help="at the level, fit only looks this many sigmas short")
    options = parser.parse_args()
    for blank, mass in (name.split(":") for name in options.scene or SCENES):
        print(f"{blank} blank, {mass} kg")
        run(Scene.of(blank), float(mass), options.part, options.trials, options.gate)


if __name__ == "__main__":
    main()
