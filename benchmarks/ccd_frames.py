"""The reduction of a CCD frame, timed beside sep and photutils; and a day of frames from disk to result.

pip install sep photutils
python benchmarks/ccd_frames.py [--day 400]
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from lowcount import tritium
from lowcount.core.parallel import generator
from lowcount.tritium.clustering import find_clusters
from lowcount.tritium.pedestal import find_pedestal
from lowcount.tritium.simulation import Scene, draw_frame


def with_lowcount(pixels):
    return len(find_clusters(pixels, find_pedestal(pixels))[0])


def with_sep(pixels):
    import sep

    background = sep.Background(pixels)
    found = sep.extract(
        pixels - background, 4, err=background.globalrms, minarea=1, filter_kernel=None, deblend_cont=1, clean=False
    )
    return len(found)


def with_photutils(pixels):
    from astropy.stats import sigma_clipped_stats
    from photutils.segmentation import SourceCatalog, detect_sources

    _, level, noise = sigma_clipped_stats(pixels[::10, ::10])
    charge = pixels - level
    catalogue = SourceCatalog(charge, detect_sources(charge, 4 * noise, 1))
    return len(catalogue.moments_central)


def best_time(reduce, pixels, repeats):
    times = []
    for _ in range(repeats):
        start = time.process_time()
        found = reduce(pixels)
        times.append(time.process_time() - start)
    return f"{1000 * min(times):7.1f} ms ({found:5} found)"


def one_frame():
    setup = tritium.Setup()
    print(f"{'6400 x 1100 pixels':20}{'lowcount':>25}{'sep':>25}{'photutils':>25}")
    for name, exposure_s, per_cm2_h in (
        ("blank, 219 s", 219, 0),
        ("blank, 1080 s", 1080, 0),
        ("source, 219 s", 219, 5000),
    ):
        response = tritium.Response.of(setup.sensor)
        scene = Scene(setup, response, source_per_cm2_h=per_cm2_h, exposure_s=exposure_s, shape=(1, 1100, 6400))
        pixels = np.ascontiguousarray(draw_frame(scene, generator(0))[0].images[0].pixels[:, :6400])
        peers = ((with_lowcount, 15), (with_sep, 7), (with_photutils, 2))
        print(f"{name:20}" + "".join(f"{best_time(reduce, pixels, repeats):>25}" for reduce, repeats in peers))


def a_day(frames):
    """Times the command as a whole process. Its peak memory is read with `os.wait4`, so this part needs Linux."""
    from astropy.io import fits

    def timed(label, folder):
        command = [sys.executable, "-c", "from lowcount.cli.main import run; run()", "tritium", "assay"]
        start = time.perf_counter()
        process = subprocess.Popen([*command, folder / "sample", "--blank", folder / "blank"])
        used = os.wait4(process.pid, 0)[2]
        cpu_s, wall_s = used.ru_utime + used.ru_stime, time.perf_counter() - start
        print(f"{frames} {label}: {wall_s:.1f} s, {cpu_s:.1f} s of CPU, {used.ru_maxrss / 1e3:.0f} MB", flush=True)

    with tempfile.TemporaryDirectory() as name:
        folder, paths = Path(name), []
        for side, activity, count in (("sample", 10, frames - frames // 10), ("blank", 0, frames // 10)):
            paths += tritium.simulate(folder / side, activity_mbq_ul=activity, frames=count, exposure_s=219).files
        timed("FITS files", folder)
        for path in paths:
            with fits.open(path) as file:
                hdus = [file[0], *(fits.CompImageHDU(hdu.data, hdu.header) for hdu in file[1:])]
                fits.HDUList(hdus).writeto(path.with_suffix(".fz"))
            path.unlink()
        timed("Rice-compressed files", folder)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--day", type=int, metavar="FRAMES", help="assay this many files (14 MB each) instead")
    arguments = parser.parse_args()
    a_day(arguments.day) if arguments.day else one_frame()
