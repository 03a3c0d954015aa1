"""Train the tritium models that lowcount ships. It needs the extra `train`, and about 15 minutes of one core.

python tools/build_tritium_models.py [--only cnn-beam] [--workers 1]
"""

import argparse

from lowcount.core.parallel import threads
from lowcount.tritium import Response, Setup
from lowcount.tritium.classifiers.interface import Conditions
from lowcount.tritium.classifiers.trained import SHIPPED_SETS, TITLES, shipped_path
from lowcount.tritium.training.examples import PAPER_CLUSTERS, Split
from lowcount.tritium.training.procedure import train_on

PAPER_NOISE_E = 3.5
NOISY_CLUSTERS = 400_000
NOISY_SETTINGS = {"pfn": {"phi": 64}, "bdt": {"trees": 60}}
"""Noisier clusters have fewer pixels above threshold and less to learn, so their models are smaller."""
BEAM_SETTINGS = {"pfn": {"epochs": 1}}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", help="Build the models whose file name holds this text.")
    parser.add_argument("--workers", type=int, default=1, help="With more, the last digits of the weights vary.")
    arguments = parser.parse_args()

    for field, noise_e in SHIPPED_SETS:
        paths = {name: shipped_path(name, field, noise_e) for name in TITLES if (name, field) != ("vae", "beam")}
        paths = {name: path for name, path in paths.items() if arguments.only in path.name}
        if not paths:
            continue
        noisy, setup = noise_e > PAPER_NOISE_E, Setup()
        conditions = Conditions(setup, Response.of(setup.sensor, noise_e), field=field)
        with threads(arguments.workers) as executor:
            split = Split.simulate(conditions, NOISY_CLUSTERS if noisy else PAPER_CLUSTERS, executor=executor)
        settings = NOISY_SETTINGS if noisy else BEAM_SETTINGS if field == "beam" else {}
        for name, path in paths.items():
            training = train_on(split, name, settings=settings.get(name), workers=arguments.workers)
            training.model.save(path)
            print(path.name, training, sep="\n", flush=True)


if __name__ == "__main__":
    main()
