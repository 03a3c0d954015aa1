"""A day of CCD frames from disk to result, as plain and as Rice-compressed files.

python benchmarks/ccd_day.py [--frames 400]
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from astropy.io import fits

from lowcount import tritium


def a_day(frames):
    """Times the command as a whole process. Its peak memory is read with `os.wait4`, so this needs Linux."""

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
    parser.add_argument("--frames", type=int, default=400, help="the number of files, of 14 MB each")
    a_day(parser.parse_args().frames)
