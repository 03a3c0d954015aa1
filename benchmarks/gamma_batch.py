"""A folder of spectra through `lowcount gamma assay`: on local cores, on a Dask cluster, and with a worker killed.

    python benchmarks/gamma_batch.py [--spectra 1000] [--workers 2] [--data iaea|demo] [--densities] [--cluster]

`iaea` thins measured spectra of a Marinelli beaker (8192 channels, a blank, up to 20 nuclides) and needs LOWCOUNT_DATA.
`demo` draws one to four nuclides on the demo detector. The cluster runs on this machine's loopback interface.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

import numpy as np
from gamma_data import HPGE, calibration

from lowcount import gamma
from lowcount.gamma.assayer import Assayer
from lowcount.gamma.demo_detector import demo_calibration
from lowcount.gamma.fills import Fills
from lowcount.gamma.forward import expected_counts
from lowcount.gamma.thinning import thinned
from lowcount.gamma.transfer import templates_for

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from loopback_cluster import loopback_cluster

MEASURED = ("maricsmall", "maritsmall", "mix1eq", "Cs137SMALL", "QCDSMALL10", "Mn54SMALL")
DRAWN = ("Co-60", "Cs-137", "Cs-134", "Eu-152", "Mn-54", "Am-241", "Ba-133", "Zn-65")


def measured(folder, number, random):
    calibration("detector", HPGE / "iaea2002/small.toml", folder)
    long = [gamma.read(HPGE / f"iaea2002/spe/{name}.spe") for name in MEASURED]
    return (thinned(long[n % len(long)], 10 ** random.uniform(-2, -0.5), random) for n in range(number))


def drawn(folder, number, random):
    known = demo_calibration()
    known.save(folder / "detector.cal")
    per_decay = np.array([expected_counts(templates_for(known, None), known.shape, {name: 1}) for name in DRAWN])
    for _ in range(number):
        decays = 10 ** random.uniform(3, 5.5, len(DRAWN)) * (random.permutation(len(DRAWN)) <= random.integers(4))
        yield gamma.Spectrum(random.poisson((decays @ per_decay).clip(0)), 3600, start="2026-03-01T12:00")


def timed(label, folder, *options):
    command = [sys.executable, "-c", "from lowcount.cli.main import run; run()", "gamma", "assay", "spectra"]
    before, started = sum(os.times()[2:4]), time.perf_counter()
    command += ["--calibration", "detector.cal", "--csv", "results.csv", "--json", *map(str, options)]
    answer = json.loads(subprocess.run(command, cwd=folder, stdout=subprocess.PIPE).stdout)
    seconds, cpu, done = time.perf_counter() - started, sum(os.times()[2:4]) - before, len(answer["spectra"])
    print(f"{label}: {done} spectra and {len(answer['failed'])} failures in {seconds:.1f} s;", end=" ")
    print(f"{cpu:.1f} CPU-s in the command and its own processes, {1000 * cpu / done:.0f} ms for each")
    return answer["results"]


def compare_densities(folder):
    """The interpolated peak efficiency against a simulation at that very density, midway between two rungs."""
    known = gamma.Calibration.load(folder / "detector.cal")
    ladder = Fills(Assayer(known, "peak", None), known.sample, None, set(np.linspace(0.9, 1.7, 9)))
    fill, kev = ladder.at(1.31), np.array([60.0, 122, 344, 662, 1332])
    ratio = fill.templates.response.peak_at(kev) / templates_for(known, fill.sample).response.peak_at(kev)
    print(
        "  interpolated over simulated:",
        ", ".join(f"{r - 1:+.2%} at {e:.0f} keV" for r, e in zip(ratio, kev, strict=True)),
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--spectra", type=int, default=1000)
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("--data", choices=("iaea", "demo"), default="iaea")
    parser.add_argument("--densities", action="store_true", help="a sheet with densities from 0.9 to 1.7 (iaea)")
    parser.add_argument("--cluster", action="store_true")
    parser.add_argument("--folder", type=Path, help="keeps the calibration for the next run")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        folder, random = given.folder or Path(temporary), np.random.default_rng(0)
        for old in folder.glob("spectra/*.spe"):
            old.unlink()
        for n, spectrum in enumerate({"iaea": measured, "demo": drawn}[given.data](folder, given.spectra, random)):
            gamma.write(spectrum, folder / f"spectra/{n:05}.spe")
        options = ["--workers", given.workers]
        if given.densities:
            rows = (
                f"{n:05}.spe,{0.51 * d:.4f},{d:.4f}\n" for n, d in enumerate(random.uniform(0.9, 1.7, given.spectra))
            )
            (folder / "sheet.csv").write_text("file,mass (kg),density\n" + "".join(rows))
            options += ["--sheet", "sheet.csv"]
            timed("local, simulating the densities that are not in the cache", folder, *options)
            compare_densities(folder)
        local = timed("local", folder, *options)
        if given.cluster:
            with loopback_cluster(Path(temporary) / "cluster", given.workers) as cluster:
                options += ["--scheduler", cluster.address]
                print("  identical to local:", timed("cluster", folder, *options) == local)
                killing = threading.Thread(target=cluster.kill_a_busy_worker, args=(given.spectra // 32,))
                killing.start()
                print("  identical to local:", timed("cluster, one worker killed", folder, *options) == local)
                killing.join()
                print("  jobs that the killed worker held:", cluster.lost_jobs)


if __name__ == "__main__":
    main()
