"""Compare the transport engine with the Geant4 reference tables, quantity by quantity.

    python benchmarks/transport_accuracy.py GEANT4_FOLDER [--scale 1] [--sections ABCDFHI] [--verbose]

A value agrees if it is within its target, once its statistical error (ours and Geant4's together) is allowed for. Of
many values a few stray by chance, so the allowance is the one that all values of a quantity keep 95 times in 100.
"""

import argparse
import csv
import json
import sys
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.stats import norm

from lowcount.nuclear import nuclide
from lowcount.transport.coaxial import DETAIL, coaxial_volumes, emission_points
from lowcount.transport.decays import DecaySource
from lowcount.transport.engine.geometry import build_world
from lowcount.transport.engine.kernel import Primaries, follow
from lowcount.transport.engine.layout import PHOTON
from lowcount.transport.germanium import decay_pulses, photon_pulses
from lowcount.transport.setups import Detector, Sample, Shield
from lowcount.transport.silicon import Events, deposit_batches, event_batches
from lowcount.transport.slabs import ROOM_BACKGROUND, Electrons, Photons, PhotonSpectrum, Slab, Tritium
from lowcount.transport.tracks import track_batches

PLANAR = {"diameter_mm": 70, "length_mm": 30}
F_SETUPS = {
    "bare": (Detector(**PLANAR), Sample(shape="point", distance_mm=50), None),
    "cave": (
        Detector(
            **PLANAR,
            window={"material": "Al", "thickness_mm": 1.5, "gap_mm": 5},
            end_cap={"material": "Al", "thickness_mm": 1.5, "diameter_mm": 83, "length_mm": 66.5},
        ),
        Sample(shape="point", distance_mm=43.5),
        Shield(material="Pb", inner_diameter_mm=280, inner_height_mm=400, thickness_mm=100),
    ),
}
COAXIAL = Detector(
    diameter_mm=60,
    length_mm=60,
    dead_layer_mm=0.7,
    core={"diameter_mm": 10, "depth_mm": 45},
    window={"material": "Al", "thickness_mm": 1.5, "gap_mm": 4},
    end_cap={"material": "Al", "thickness_mm": 1.5, "diameter_mm": 76, "length_mm": 75.5},
)
I_SAMPLES = {
    "point": Sample(shape="point", distance_mm=2),
    "water": Sample(shape="cylinder", diameter_mm=70, height_mm=30, material="water"),
    "sio2": Sample(shape="cylinder", diameter_mm=70, height_mm=30, material="SiO2", density_g_cm3=1.6),
}
TARGETS = {
    "peak efficiency": 0.02,
    "total efficiency": 0.03,
    "photon continuum per 50 keV": 0.05,
    "decay spectrum per 50 keV": 0.05,
    "summing factor": 0.015,
    "surface efficiency": 0.05,
    "deposition factor": 0.05,
    "depth": 0.12,
    "backscatter (absolute)": 0.025,
    "selected fraction": 0.10,
    "share near a face": 0.10,
}
THRESHOLDS_KEV = {"gt0": 0.0, "gt51eV": 0.051, "gt500eV": 0.5}
LEAST_BIN_COUNTS = 100


class Difference(NamedTuple):
    """Ours less Geant4's, and its standard error: relative, except for backscatter."""

    quantity: str
    case: str
    value: float
    error: float


def relative(quantity, case, ours, error, reference, reference_error):
    return Difference(quantity, case, ours / reference - 1, np.hypot(error, reference_error) / reference)


def counted(quantity, case, count, n, row, column):
    """Compare a share of `n` trials with a column of a reference row."""
    return relative(quantity, case, count / n, np.sqrt(count * (1 - count / n)) / n, row[column], row[f"{column}_err"])


def table(path):
    """The rows of a reference table that use its main physics list."""
    with path.open(newline="") as file:
        rows = [row for row in csv.DictReader(file) if row.get("variant", "livermore") == "livermore"]
    texts = {"variant", "geometry", "source", "nuclide", "kind", "parts"}
    return [{key: text if key in texts else float(text or "nan") for key, text in row.items()} for row in rows]


def electrons(folder, scale):
    for incidence in ("normal", "isotropic"):
        for seed, row in enumerate(table(folder / f"A_electrons_{incidence}.csv")):
            n, case = int(40_000 * scale), f"{incidence} {row['energy_keV']:g} keV"
            depths, leaving = [], 0
            for tracks in track_batches(Slab(0, 0, 0, 600), Electrons(row["energy_keV"], incidence), n, seed):
                depths.extend(tracks.primary_ranges().max_depth_um)
                leaving += np.sum(tracks.leaving_front & (tracks.kinetic_kev > 0.1))  # Geant4's tracking cut
            error = np.std(depths) / n**0.5
            yield relative("depth", case, np.mean(depths), error, row["max_depth_um"], row["max_depth_um_err"])
            error = row["backscatter_err"] * np.sqrt(1 + row["n"] / n)
            yield Difference("backscatter (absolute)", case, leaving / n - row["backscatter"], error)


def tritium(quantity, case, slab, source, n, row):
    edep_kev = Events.concatenate(event_batches(slab, source, n)).edep_kev
    for name, least_kev in THRESHOLDS_KEV.items():
        yield counted(quantity, f"{case} {name}", np.sum(edep_kev > least_kev), n, row, f"p_{name}")


def surface(folder, scale):
    for row in table(folder / "B_surface_efficiency.csv"):
        slab, n = Slab(0, row["dead_nm"], 0, 600), int(1e6 * scale)
        yield from tritium("surface efficiency", f"{row['dead_nm']:g} nm", slab, Tritium("surface"), n, row)


def ice(folder, scale):
    for row in table(folder / "C_ice_efficiency.csv"):
        slab, n = Slab(row["ice_um"], 10, 0, 600), int(2e5 * scale / row["p_gt0"])
        yield from tritium("deposition factor", f"{row['ice_um']:g} um", slab, Tritium(), n, row)


def background(folder, scale, name, slab, source):
    summary = json.loads((folder / f"{name}_summary.json").read_text())
    n = int(2e5 * scale / summary["p_0_to_20keV"])
    depth_um = np.concatenate([batch.event_depth_um for batch in deposit_batches(slab, source, n, max_kev=20)])
    yield counted("selected fraction", "0 to 20 keV", len(depth_um), n, summary, "p_0_to_20keV")
    rows = table(folder / f"{name}_depth.csv")
    for low, high in ((0, 10), (0, 50), (550, 600), (590, 600)):
        share = sum(row["count"] for row in rows if low <= row["z_lo_um"] < high) / summary["n_selected"]
        reference = {"share": share, "share_err": np.sqrt(share * (1 - share) / summary["n_selected"])}
        count = np.sum((depth_um >= low) & (depth_um <= high))
        yield counted("share near a face", f"{low} to {high} um", count, len(depth_um), reference, "share")


def spectrum(quantity, case, edep_kev, n, edges_kev, counts, weight, below_kev):
    """Compare in bins of 50 keV, of which the last ends at `below_kev`."""
    coarse = np.append(np.arange(0, below_kev, 50), below_kev)
    reference = np.histogram(edges_kev[:-1], coarse - 1e-6, weights=counts.astype(float))[0]
    for low, ours, theirs in zip(coarse, np.histogram(edep_kev, coarse)[0], reference, strict=False):
        if theirs >= LEAST_BIN_COUNTS:
            expected = theirs * weight
            yield relative(
                quantity, f"{case} from {low:g} keV", ours / n, (expected / n) ** 0.5, expected, theirs**0.5 * weight
            )


def photons(case, setup, n, row, edges_kev, counts, weight):
    detector, sample, shield = setup
    kev = row["energy_keV"]
    batches = photon_pulses(detector, sample, [kev], n, shield, seed=int(kev))
    edep_kev, case = np.concatenate([batch.edep_kev for batch in batches]), f"{case} {kev:g} keV"
    yield counted("peak efficiency", case, np.sum(abs(edep_kev - kev) < 0.01), n, row, "peak")
    yield counted("total efficiency", case, len(edep_kev), n, row, "total")
    below_kev = edges_kev[edges_kev < kev - 0.01][-1]
    yield from spectrum("photon continuum per 50 keV", case, edep_kev, n, edges_kev, counts, weight, below_kev)


def planar(folder, scale):
    spectra = np.load(folder / "F_hpge_spectra.npz")
    for row in table(folder / "F_hpge_efficiency.csv"):
        if (name := row["geometry"]) in F_SETUPS:
            index = np.argmin(abs(spectra["energies_keV"] - row["energy_keV"]))
            reference = spectra["edges_keV"], spectra[f"{name}_counts"][index], spectra[f"{name}_weight"][index]
            yield from photons(name, F_SETUPS[name], int((2e7 if name == "bare" else 5e6) * scale), row, *reference)


def summing(case, sample, scheme, n, rows):
    """Net peak counts over the line's photons absorbed, from the same decays, which needs each particle's deposit."""
    world = build_world(coaxial_volumes(COAXIAL, sample, None), DETAIL)
    source = DecaySource(scheme, 1e-6, sample.shape != "point")
    random, tallies = np.random.default_rng(1), np.zeros((len(rows), 3))
    for _ in range(n // 20_000):
        pulse, kind, kev = source.emit(20_000, random)
        r_mm, z_mm = emission_points(COAXIAL, sample, pulse.max() + 1, random)
        edep_kev = follow(
            world, Primaries(kev, kind, r_mm[pulse], z_mm[pulse], random.uniform(-1, 1, len(kev))), random
        )[0]
        sums, absorbed = np.bincount(pulse, edep_kev), np.flatnonzero((kind == PHOTON) & (abs(edep_kev - kev) < 0.01))
        for tally, row in zip(tallies, rows, strict=True):
            offset = abs(sums - row["energy_keV"])
            net = (offset < 0.15) * 2 - (offset < 0.3)
            alone = np.bincount(pulse[absorbed], abs(kev[absorbed] - row["energy_keV"]) < 0.15, len(sums))
            tally += net.sum(), alone.sum(), np.sum((net - row["summing_factor"] * alone) ** 2)
    for (net, alone, variance), row in zip(tallies, rows, strict=True):
        reference = row["summing_factor"], row["summing_factor_err"]
        yield relative(
            "summing factor", f"{case} {row['energy_keV']:g} keV", net / alone, variance**0.5 / alone, *reference
        )


def annihilation_summing(case, sample, edep_kev, n, row):
    """A decay does not itself emit its 511 keV photons, so their efficiency comes from a run of single photons."""
    peak = np.sum(abs(edep_kev - 511) < 0.15)
    absorbed = sum(np.sum(batch.edep_kev > 510.99) for batch in photon_pulses(COAXIAL, sample, [511], 2 * n))
    factor, reference = peak / (row["emission"] * absorbed / 2), (row["summing_factor"], row["summing_factor_err"])
    return relative("summing factor", f"{case} 511 keV", factor, factor * (1 / peak + 1 / absorbed) ** 0.5, *reference)


def coaxial(folder, scale):
    spectra = np.load(folder / "I_spectra.npz")
    for row in table(folder / "I_efficiency.csv"):
        key, setup = f"{row['source']}_{row['energy_keV']:g}", (COAXIAL, I_SAMPLES[row["source"]], None)
        reference = spectra["edges_keV"], spectra[key], 1 / spectra[f"{key}_n"]
        yield from photons(row["source"], setup, int(3e6 * scale), row, *reference)
    lines = defaultdict(list)
    for row in table(folder / "I_summing.csv"):
        if row["kind"] == "line":
            lines[row["source"], row["nuclide"]].append(row)
    for (source, name), rows in lines.items():
        sample, scheme, key, n = I_SAMPLES[source], nuclide(name).scheme, f"{source}_{name}", int(2e6 * scale)
        yield from summing(key, sample, scheme, n, [row for row in rows if row["energy_keV"] != 511])
        edep_kev = np.concatenate([batch.edep_kev for batch in decay_pulses(COAXIAL, sample, scheme, n)])
        for row in rows:
            if row["energy_keV"] == 511:
                yield annihilation_summing(key, sample, edep_kev, n, row)
        reference = spectra["edges_keV"], spectra[key], 1 / spectra[f"{key}_n"]
        yield from spectrum("decay spectrum per 50 keV", key, edep_kev, n, *reference, 3000)


SECTIONS = {
    "A": electrons,
    "B": surface,
    "C": ice,
    "D": lambda *run: background(*run, "D_gamma", Slab(0, 10, 0, 600), Photons(PhotonSpectrum.lines(1000))),
    "F": planar,
    "H": lambda *run: background(*run, "H", Slab(3, 10, 0, 600), Photons(ROOM_BACKGROUND, "isotropic")),
    "I": coaxial,
}


def compare(section, folder, scale):
    """The differences of one section, by quantity."""
    by_quantity = defaultdict(list)
    for difference in SECTIONS[section](folder, scale):
        by_quantity[difference.quantity].append(difference)
    return by_quantity


def misses(differences):
    """Those of one quantity's differences that are beyond its target."""
    allowance = norm.isf(0.025 / len(differences))
    return [d for d in differences if not abs(d.value) <= TARGETS[d.quantity] + allowance * d.error]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--scale", type=float, default=1.0, help="multiplies the numbers of events")
    parser.add_argument("--sections", default="".join(SECTIONS))
    parser.add_argument("--verbose", action="store_true", help="list every value")
    options, missed = parser.parse_args(), 0
    print(
        "| section | quantity | values | target | mean | most certain excess | misses |\n|---|---|---|---|---|---|---|"
    )
    for section in options.sections:
        for quantity, differences in compare(section, options.folder, options.scale).items():
            values, errors = np.array([(d.value, d.error) for d in differences]).T
            mean, worst = (
                np.average(values, weights=1 / (errors**2 + 1e-5)),
                differences[np.argmax(abs(values) - 2 * errors)],
            )
            shown = f"{worst.value:+.2%} +- {worst.error:.2%} ({worst.case})"
            beyond = misses(differences)
            cells = [section, quantity, len(values), f"{TARGETS[quantity]:.1%}", f"{mean:+.2%}", shown, len(beyond)]
            print("|", " | ".join(map(str, cells)), "|", flush=True)
            for d in differences if options.verbose else beyond:
                print(f"    {d.case}: {d.value:+.2%} +- {d.error:.2%}", file=sys.stderr)
            missed += len(beyond)
    return bool(missed)


if __name__ == "__main__":
    sys.exit(main())
