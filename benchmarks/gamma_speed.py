"""Times of the gamma calibration and assay, beside becquerel's peak search and fits where that is installed.

    LOWCOUNT_DATA=... python benchmarks/gamma_speed.py [--keep FOLDER] [--peer-python PYTHON]

`--peer-python` names an environment that has becquerel, if this one has not.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from gamma_data import HPGE, calibration, lbnl_file, lbnl_setup, point

from lowcount import gamma
from lowcount.gamma.fitting.shape import Shape
from lowcount.gamma.forward import expected_counts
from lowcount.gamma.transfer import templates_for

THIRTY = (
    "Am-241,Cs-137,Co-60,Eu-152,Cs-134,Mn-54,Co-57,Co-58,Fe-59,Zn-65,Se-75,Y-88,Nb-94,Zr-95,Ru-103,Ru-106,Ag-108m,"
    "Ag-110m,Cd-109,Sn-113,Sb-124,Sb-125,I-131,Ba-133,Ce-139,Ce-144,Eu-154,Hg-203,Na-22,Cr-51"
)

# A search at the file's true resolution, and then a Gaussian on a line for each peak found.
PEER = """
import sys, time, warnings
import becquerel as bq
warnings.simplefilter("ignore")
spectrum = bq.Spectrum.from_file(sys.argv[1])
began = time.perf_counter()
kernel = bq.GaussianPeakFilter(3600, 12.0, fwhm_at_0=3.5)
finder = bq.PeakFinder(spectrum, kernel)
finder.find_peaks(min_snr=4, xmin=100, max_num=200)
for centre in finder.centroids:
    reach = 3 * kernel.fwhm(centre)
    spectrum.fit(["gauss", "line"], xmode="channel", ymode="counts", roi=(centre - reach, centre + reach))
print("\\n", time.perf_counter() - began)
"""

COMMAND = """
import resource, sys
from lowcount.cli.main import run
try:
    run()
finally:
    print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024, file=sys.stderr)
"""


def best_s(work, repeats=7):
    work()
    times = []
    for _ in range(repeats):
        began = time.perf_counter()
        work()
        times.append(time.perf_counter() - began)
    return min(times)


def row(name, seconds, note=""):
    print(f"| {name} | {seconds:.3f} | {note} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--keep", help="a folder in which to keep the calibrations")
    parser.add_argument("--peer-python", default=sys.executable)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder, small = options.keep or scratch, HPGE / "iaea2002/small.toml"
        os.environ["LOWCOUNT_CACHE"] = scratch
        print("| task | seconds | |\n|---|---|---|")
        began = time.perf_counter()
        iaea = gamma.calibrate(small, Path(scratch) / "small.cal")
        row("calibrate `small.toml`, nothing cached", time.perf_counter() - began)

        for channels, present in (4096, 4), (16384, 4), (16384, 30), (163840, 4):
            shape = Shape(channels=channels, parameters=iaea.shape.parameters, covariance=iaea.shape.covariance)
            decays = dict.fromkeys(THIRTY.split(",")[:present], 20 * 3600.0)
            blank = np.repeat(iaea.blank.counts, channels // 4096) * 4096 / channels * 3600 / iaea.blank.live_s
            mean = expected_counts(templates_for(iaea, None), shape, decays) + blank
            spectrum = gamma.Spectrum(np.random.default_rng(0).poisson(mean.clip(0)), 3600)
            seconds = best_s(lambda spectrum=spectrum: gamma.assay(spectrum, iaea, nuclides=THIRTY))
            row(f"warm assay, {channels:,} channels, 30 nuclides of which {present} are present", seconds)

        lbnl = calibration("lbnl-5-15cm", lbnl_setup([5, 15]), folder)
        for name in "Cs-137", "Eu-152":
            path = lbnl_file(name, 10)
            own = best_s(lambda path=path: gamma.assay(path, lbnl, sample=point(10)))
            peer = subprocess.run([options.peer_python, "-c", PEER, path], capture_output=True, text=True, check=False)
            theirs = float(peer.stdout.split()[-1]) if peer.returncode == 0 else np.nan
            note = f"becquerel {theirs:.1f} s, {theirs / own:.0f} times as long"
            row(f"warm assay with identification, 8,192 channels of {name}", own, note)

        files = HPGE / "iaea2002/chn/maritsmall60.Chn", "--calibration", Path(scratch) / "small.cal"
        command = [sys.executable, "-c", COMMAND, "gamma", "assay", *files]
        megabytes = float(subprocess.run(command, capture_output=True, text=True, check=True).stderr)
        seconds = best_s(lambda: subprocess.run(command, capture_output=True, check=True), repeats=2)
        row("`gamma assay` of one file, as a whole process", seconds, f"{megabytes:.0f} MB")


if __name__ == "__main__":
    main()
