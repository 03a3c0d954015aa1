"""The shipped tritium models at the ends of the ranges that they accept, beside a likelihood built for each case.

python benchmarks/tritium_models.py
"""

from dataclasses import replace

from lowcount.tritium import Response, Setup, classifiers
from lowcount.tritium.classifiers.interface import Conditions
from lowcount.tritium.sensitivity import best_cut
from lowcount.tritium.setup import Sensor
from lowcount.tritium.training.examples import simulate_parts

NAMES = ("likelihood", "bdt", "cnn", "pfn", "vae")
COUNTS = {"validation": 10_000, "test": 25_000}


def case(noise_e=3.5, x=1.0, y=1.0, **sensor):
    setup = Setup(sensor=Sensor(**sensor))
    return Conditions(
        setup, replace(Response.of(setup.sensor, noise_e), widths=Response.of(Sensor()).widths.scaled(x, y))
    )


CASES = {
    "as trained": case(),
    **{f"noise {noise_e} e-": case(noise_e) for noise_e in (1.75, 4.2, 4.3, 8.4, 8.5, 12, 14.3)},
    "widths -15 %": case(x=0.851, y=0.851),
    "widths +5 %": case(x=1.05, y=1.05),
    "widths +10 %": case(x=1.099, y=1.099),
    "500 um thick, 13.5 um pixels": case(thickness_um=500, pixel_um=13.5),
}

if __name__ == "__main__":
    print("| Case |", " | ".join(NAMES), "|")
    for label, conditions in CASES.items():
        validation, test = simulate_parts(conditions, COUNTS).values()
        built = [classifiers.builder(name)(conditions) for name in NAMES]
        mdas = [best_cut(validation.scores(each), test.scores(each)).mda for each in built]
        print(f"| {label} |", " | ".join(f"{mda:.2f}" for mda in mdas), "|", flush=True)
