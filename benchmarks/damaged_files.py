"""Damage every kind of file that lowcount reads, and use it. Each must give a result or a message.

python benchmarks/damaged_files.py [--files 10000] [--seed 0] [--only frames]

A failure is any other exception or a warning, or a checksummed file that opens with other content. The files that
fail are kept. A crash, or a hang of a minute, ends the run with a traceback. It needs the `dev` extra.
"""

import argparse
import faulthandler
import gzip
import io
import json
import random
import re
import runpy
import shutil
import sys
import tempfile
import time
import traceback
import warnings
from collections import Counter
from pathlib import Path

import numpy as np
from astropy.io import fits

from lowcount import gamma, tritium
from lowcount.core.errors import InputError
from lowcount.gamma import formats, setups
from lowcount.gamma.forward import expected_counts
from lowcount.gamma.transfer import templates_for
from lowcount.learn.model_file import Model
from lowcount.tritium.calibration import AmplifierCalibration
from lowcount.tritium.classifiers.trained import Trained, shipped_path
from lowcount.tritium.survey import survey_frames

TESTS = Path(__file__).parents[1] / "tests"
HANG_S = 60
ODD_VALUES = [
    *(
        text.encode()
        for text in ["", "0", "-1", "nan", "inf", "1e308", "1e-320", "9" * 30, "1,5", '"', "²", "\n", "\0"]
    ),
    b"\xb2",
]
ODD_WORDS = [b"\0\0\0\0", b"\xff\xff\xff\xff", b"\xff\xff\xff\x7f", b"\0\0\x80\x7f", b"\x01\0\x80\x7f", b"\x01\0\0\0"]
ODD_JSON = [None, 0, -1, 0.5, 7, 1e30, 1e-30, 10**400, "", "x", [], [[]], [1], {}, {"a": 1}, True]
GAMMA_SETUP = b"""[detector]
diameter_mm = 60
length_mm = 50
dead_layer_mm = 0.7
core = { diameter_mm = 9, depth_mm = 35 }
window = { material = "Al", thickness_mm = 1.0, gap_mm = 4 }
[sample]
shape = "cylinder"
diameter_mm = 70
height_mm = 20
material = { H = 0.11, O = 0.89 }
density_g_cm3 = 1.0
[[standard]]
file = "standard.spe"
reference_time = 2026-01-01T12:00:00
uncertainty_percent = 1.5
activity_bq = { Cs-137 = 3000, 60Co = 2000 }
emission_per_s = { Eu-152 = { 121.8 = 900 } }
sample = { height_mm = 30, material = "SiO2", density_g_cm3 = 1.6 }
"""
TRITIUM_SETUP = b"""[sensor]
pixel_um = 15
bias_v = 70
[readout]
hdus = [1]
active_columns = [2, 70]
overscan_columns = [72, 80]
exposure_s = 219
[sample]
ice_um = 3
"""


def damage_bytes(content, chance):
    """Cut, overwrite, drop or repeat a part. Half of the damage falls on the header."""
    at = chance.randrange(min(len(content), chance.choice([140, 600, len(content), len(content)])))
    length = chance.choice([1, 2, 4, 40])
    number = re.compile(rb"[\d.]+").search(content, at)
    kind = chance.randrange(6)
    if kind == 0:
        return content[: at + 1]
    if kind == 1 and number:
        return content[: number.start()] + chance.choice(ODD_VALUES) + content[number.end() :] + b"\n"
    if kind == 2:
        return content[: at & ~1] + chance.choice(ODD_WORDS) + content[(at & ~1) + 4 :]
    replacement = {3: b" ", 4: 2 * content[at : at + length]}.get(kind, chance.randbytes(length))
    return content[:at] + replacement + content[at + length :]


def damage_fits(content, chance):
    """Mostly damage that keeps every byte in its place, and so gets past the check of the layout."""
    cards = [card.end() for card in re.finditer(rb"[A-Z][\w -]{7}= ", content) if card.start() % 80 == 0]
    kind = chance.randrange(3)
    if kind == 0 or not cards:
        return damage_bytes(content, chance)
    at, new = chance.randrange(len(content)), chance.choice([*ODD_WORDS, chance.randbytes(8)])
    if kind == 1:
        at, new = chance.choice(cards), chance.choice([*ODD_VALUES, b"3", b"17", b"99999", b"'x'"])[:20].rjust(20)
    return content[:at] + new + content[at + len(new) :]


def damage_toml(content, chance):
    """Mostly a sound document with one value replaced."""
    values = list(re.finditer(rb'(?<== )(?:"[^"]*"|\[.*\]|[^ ,{\n]+)|(?<=[\[ ])[\d.]+(?=[] ,])', content))
    if not values or chance.random() < 0.3:
        return damage_bytes(content, chance)
    value = chance.choice(values)
    new = json.dumps(chance.choice(ODD_JSON)).replace(":", " =").encode()
    new = chance.choice([new, chance.choice([*ODD_VALUES, b"2026-01-01", b"12:00:00", b"0.001", b"9999"])])
    return content[: value.start()] + new + content[value.end() :]


def damage_json(content, chance):
    """Mostly a sound document with one value replaced or left out."""
    try:
        holder = document = json.loads(content)
        key = chance.choice(list(document))
    except (ValueError, TypeError, IndexError):
        holder = None
    if not isinstance(holder, dict) or chance.random() < 0.3:
        return damage_bytes(content, chance)
    while isinstance(inner := holder[key], dict | list) and inner and chance.random() < 0.85:
        holder, key = inner, chance.choice(list(inner) if isinstance(inner, dict) else range(len(inner)))
    holder[key] = chance.choice(ODD_JSON)
    if chance.random() < 0.15:
        del holder[key]
    return json.dumps(document).encode()


def pixels():
    image = np.random.default_rng(0).normal(1000, 4, (48, 80))
    image[10:13, 20:23] += 100 * np.outer([1, 2, 1], [1, 2, 1])
    return image


def spectra(_):
    samples = runpy.run_path(str(TESTS / "gamma/formats/conftest.py"))["every_format"]()

    def use(path):
        for spectrum in filter(None, [formats.read(path), formats.read_blank(path), *formats.read_records(path)]):
            assert min(spectrum.to_dict()["counts"]) >= 0
            repr(spectrum)

    originals = [(".tka" if kind == "tka" else "", content, use) for kind, content in samples.items()]
    return damage_bytes, originals


def frames(_):
    def saved(kind, dtype, **options):
        primary, stream = fits.PrimaryHDU(), io.BytesIO()
        primary.header.update(EXPTIME=219, NSAMP=1, SATURATE=60000, DATASEC="[3:70,1:48]", BIASSEC="[73:80,1:48]")
        fits.HDUList([primary, *(kind(pixels().astype(dtype), **options) for _ in range(2))]).writeto(stream)
        return stream.getvalue()

    contents = [saved(fits.ImageHDU, dtype) for dtype in ("i2", "u2", "f4")]
    contents += [saved(fits.CompImageHDU, dtype, dither_seed=1) for dtype in ("u2", "i4", "f4")]
    contents += [saved(fits.CompImageHDU, "i2", compression_type="GZIP_2"), gzip.compress(contents[0], mtime=0)]
    return damage_fits, [(".fits", content, lambda path: repr(tritium.clusters(path))) for content in contents]


def setup_files(_):
    frame = tritium.Frame.from_arrays(pixels())
    return damage_toml, [
        (".toml", GAMMA_SETUP, lambda path: setups.Setup.load(path).geometry()),
        (".toml", TRITIUM_SETUP, lambda path: repr(tritium.clusters(frame, setup=path))),
    ]


def stored(kind, original, use, folder):
    """A file as it is saved now, which must open unchanged or not at all; and one from before the checksum."""
    original.save(folder / "original")
    content, values = (folder / "original").read_bytes(), original.model_dump_json()

    def unchanged(path):
        if b'"checksum"' in path.read_bytes():
            assert kind.load(path).model_dump_json() == values, "it opens with other content"
        else:
            use(kind.load(path))

    old = {key: value for key, value in json.loads(content).items() if key != "checksum"}
    return [("", content, unchanged), *3 * [("", json.dumps(old).encode(), unchanged)]]


def calibrations(folder):
    germanium = gamma.Calibration.load(TESTS / "gamma/stored/gamma-1.cal")
    means = expected_counts(templates_for(germanium, None), germanium.shape, {"Cs-137": 2e5, "K-40": 2e5})
    spectrum = gamma.Spectrum(np.random.default_rng(0).poisson(means.clip(0)), 3600)
    sensor = tritium.Setup().sensor
    widths = tritium.Response.of(sensor).widths
    amplifier = AmplifierCalibration(source="a", hdu=1, usable=True, gain_adu_per_e=1.0, noise_e=4.0, widths=widths)
    ccd = tritium.Calibration(source="tritium", sensor=sensor, amplifiers=(amplifier,))
    frame = tritium.Frame.from_arrays(pixels())

    def assay(calibration):
        repr(calibration), repr(gamma.assay(spectrum, calibration))

    def clusters(calibration):
        repr(calibration), repr(tritium.clusters(frame, calibration=calibration, classifier="classical"))

    return damage_json, stored(type(germanium), germanium, assay, folder) + stored(type(ccd), ccd, clusters, folder)


def models(folder):
    response = tritium.Response.of(tritium.Setup().sensor)
    found = survey_frames([tritium.Frame.from_arrays(pixels(), gain_adu_per_e=1)], tritium.Setup().readout)
    clusters = found.readings[0].electrons()
    originals = [Model.load(shipped_path(name, "isotropic", 3.5)) for name in ("cnn", "bdt")]
    return damage_json, [
        file
        for model in originals
        for file in stored(Model, model, lambda m: Trained.of(m, response).score(clusters), folder)
    ]


KINDS = {
    "spectra": (spectra, 0.55),
    "frames": (frames, 0.15),
    "set-ups": (setup_files, 0.15),
    "calibrations": (calibrations, 0.08),
    "models": (models, 0.07),
}


def outcome(use, path):
    faulthandler.dump_traceback_later(HANG_S, exit=True)
    try:
        with warnings.catch_warnings(action="error"):
            use(path)
    except InputError:
        return "message"
    except Exception as error:
        place = traceback.extract_tb(error.__traceback__)[-1]
        print(f"{path}: {error!r:.150} at {Path(place.filename).name}:{place.lineno}", file=sys.stderr)
        return "failure"
    finally:
        faulthandler.cancel_dump_traceback_later()
    return "result"


def trials(name, files, seed, folder):
    """How many files gave each outcome, and the longest CPU time of one."""
    damage, originals = KINDS[name][0](folder)
    for suffix, content, use in originals:  # each must be sound, and compiling is no hang
        (folder / f"sound{suffix}").write_bytes(content)
        use(folder / f"sound{suffix}")
    outcomes, longest_s = Counter(), 0.0
    for trial in range(files):
        chance = random.Random(f"{seed} {name} {trial}")
        suffix, content, use = originals[trial % len(originals)]
        for _ in range(chance.choice([1, 1, 1, 1, 2, 5])):
            content = damage(content or b" ", chance)
        path = folder / f"{name}-{trial}{suffix}"
        path.write_bytes(content)
        start = time.process_time()
        outcomes[found := outcome(use, path)] += 1
        longest_s = max(longest_s, time.process_time() - start)
        if found != "failure":
            path.unlink()
    return outcomes, longest_s


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--files", type=int, default=10_000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", choices=KINDS, help="run this kind's share of the files")
    options = parser.parse_args()
    faulthandler.enable()
    folder, failures = Path(tempfile.mkdtemp(prefix="damaged-")), 0
    print("| kind | files | a result | a message | failures | slowest, CPU s |\n|---|---|---|---|---|---|")
    for name in [options.only] if options.only else KINDS:
        outcomes, longest_s = trials(name, round(options.files * KINDS[name][1]), options.seed, folder)
        counts = [outcomes.total(), *(outcomes[key] for key in ("result", "message", "failure"))]
        print(f"| {name} | {' | '.join(map(str, counts))} | {longest_s:.2f} |", flush=True)
        failures += outcomes["failure"]
    if failures:
        sys.exit(f"{failures} files failed; they are in {folder}")
    shutil.rmtree(folder)


if __name__ == "__main__":
    main()
