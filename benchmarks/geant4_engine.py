"""Compare the engine `geant4` with the reference tables, which another Geant4 application made, and with our own.

python benchmarks/geant4_engine.py GEANT4_FOLDER [--scale 1] [--workers N]
"""

import argparse
import json
from pathlib import Path

import numpy as np
from transport_accuracy import table

from lowcount.core.display import with_uncertainty
from lowcount.core.parallel import threads
from lowcount.transport import ROOM_BACKGROUND, Deposits, Electrons, Photons, PhotonSpectrum, Slab, Tritium
from lowcount.transport.engines import as_engine, engine_tracks
from lowcount.transport.silicon import deposit_batches

BUILT_IN_FACTOR = 10
"""Our own engine gets this many times the events."""


def share(count, n):
    return count / n, np.sqrt(count * (1 - count / n)) / n


def mean(values):
    return np.mean(values), np.std(values) / np.sqrt(len(values))


def electrons(kev, incidence):
    def run(engine, n, pool):
        batches = engine_tracks(engine, Slab(0, 0, 0, 600), Electrons(kev, incidence), n, executor=pool)
        path_um, _, depth_um, back = np.concatenate([tracks.primary_ranges() for tracks in batches], axis=1)
        return {"path_um": mean(path_um), "max_depth_um": mean(depth_um), "backscatter_primary": mean(back)}

    return run


def tritium(slab, where):
    def run(engine, n, pool):
        found = Deposits.concatenate(deposit_batches(slab, Tritium(where), n, executor=pool, engine=engine))
        return {"p_gt0": share(found.n_events, n), "p_gt500eV": share(np.sum(found.event_edep_kev > 0.5), n)}

    return run


def photons(slab, source):
    def run(engine, n, pool):
        found = Deposits.concatenate(deposit_batches(slab, source, n, 20, executor=pool, engine=engine))
        return {
            "p_0_to_20keV": share(found.n_events, n),
            "mean_edep_keV": mean(found.event_edep_kev),
            "fraction_deeper_than_550um": mean(found.event_depth_um > 550),
        }

    return run


def cases(folder):
    """The name, the reference row, the number of primaries and the run of each case."""

    def row(name, key, value):
        return next(row for row in table(folder / f"{name}.csv") if row[key] == value)

    for kev, incidence, n in ((2, "normal", 16_000), (10, "normal", 12_000), (10, "isotropic", 8000)):
        reference = row(f"A_electrons_{incidence}", "energy_keV", kev)
        yield f"{kev} keV electrons, {incidence}", reference, n, electrons(kev, incidence)
    for nm in (10, 100):
        reference = row("B_surface_efficiency", "dead_nm", nm)
        yield f"surface, {nm} nm dead", reference, 30_000, tritium(Slab(0, nm, 0, 600), "surface")
    yield "3 um of ice", row("C_ice_efficiency", "ice_um", 3), 300_000, tritium(Slab(3, 10, 0, 600), "ice")
    beam, field = (json.loads((folder / f"{name}_summary.json").read_text()) for name in ("D_gamma", "H"))
    yield "1 MeV beam", beam, 3_000_000, photons(Slab(0, 10, 0, 600), Photons(PhotonSpectrum.lines(1000)))
    yield "isotropic field", field, 1_000_000, photons(Slab(3, 10, 0, 600), Photons(ROOM_BACKGROUND, "isotropic"))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--scale", type=float, default=1.0, help="multiplies the numbers of events")
    parser.add_argument("--workers", type=int)
    options, geant4 = parser.parse_args(), as_engine("geant4")
    print(f"| case | quantity | reference | `geant4` | difference in sigmas | `builtin` |\n|{'---|' * 6}")
    with threads(options.workers) as pool:
        for name, reference, primaries, run in cases(options.folder):
            n = int(primaries * options.scale)
            ours = run(None, BUILT_IN_FACTOR * n, pool)
            for quantity, (value, error) in run(geant4, n, pool).items():
                expected, expected_error = reference[quantity], reference[f"{quantity}_err"]
                cells = (
                    with_uncertainty(expected, expected_error),
                    with_uncertainty(value, error),
                    f"{(value - expected) / np.hypot(error, expected_error):+.1f}",
                    with_uncertainty(*ours[quantity]),
                )
                print(f"| {name} | `{quantity}` | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
