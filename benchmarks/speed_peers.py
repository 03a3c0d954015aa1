"""The same jobs in other programs: python speed_peers.py PEER ARGUMENT... prints the CPU seconds of one.

Imports and Geant4's start-up are not counted. This file needs no lowcount, so it can run in the peers' environment.
"""

import json
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path


def timed(work, enough_s=1.0, most=5, clock=time.process_time):
    """The least time of a few calls. Slow work gets only one."""
    times = []
    while sum(times) < enough_s and len(times) < most:
        start = clock()
        work()
        times.append(clock() - start)
    return min(times)


def becquerel_read(path):
    import becquerel

    return timed(partial(becquerel.Spectrum.from_file, path))


def becquerel_fit(path):
    """A search at the resolution of germanium, and then a Gaussian on a line for each peak. It identifies nothing."""
    import becquerel

    def work():
        spectrum = becquerel.Spectrum.from_file(path)
        width_kev = spectrum.bin_widths_kev.mean()
        kernel = becquerel.GaussianPeakFilter(1332 / width_kev, 1.95 / width_kev, fwhm_at_0=0.9 / width_kev)
        finder = becquerel.PeakFinder(spectrum, kernel)
        finder.find_peaks(min_snr=4, xmin=30 / width_kev, max_num=200)
        assert finder.centroids
        for centre in finder.centroids:
            reach = 3 * kernel.fwhm(centre)
            spectrum.fit(["gauss", "line"], xmode="channel", ymode="counts", roi=(centre - reach, centre + reach))

    return timed(work)


def curie_read(path):
    import curie

    return timed(partial(curie.Spectrum, path))


def curie_fit(path, *nuclides):
    """Fits of the nuclides that it is told are there. It is given their lines, so that it downloads nothing."""
    import curie
    import numpy as np

    gammas = [
        {"energy": kev, "intensity": percent, "unc_intensity": 0.01 * percent, "isotope": name}
        for name in nuclides
        for kev, percent in np.loadtxt(f"{name}.txt", ndmin=2)
    ]

    def work():
        assert len(curie.Spectrum(path).fit_peaks(gammas=gammas))

    return timed(work)


def sep(path):
    """Its background, and an extraction without filtering, deblending or cleaning."""
    import numpy as np
    import sep

    pixels = np.load(path)

    def work():
        level = sep.Background(pixels)
        sep.extract(pixels - level, 4, err=level.globalrms, minarea=1, filter_kernel=None, deblend_cont=1, clean=False)

    return timed(work)


def photutils(path):
    """One level for the whole frame, from a hundredth of the pixels, and the moments of what exceeds it."""
    import numpy as np
    from astropy.stats import sigma_clipped_stats
    from photutils.segmentation import SourceCatalog, detect_sources

    pixels = np.load(path)

    def work():
        _, level, noise = sigma_clipped_stats(pixels[::10, ::10])
        charge = pixels - level
        return SourceCatalog(charge, detect_sources(charge, 4 * noise, 1)).moments_central

    return timed(work)


def run_g4ref(program, folder, *options):
    """Run the Geant4 program of the reference data, and return its summary."""
    subprocess.run([program, f"out={Path(folder) / 'run'}", *options], check=True, capture_output=True)
    return json.loads(next(Path(folder).glob("*.json")).read_text())


def geant4(program, *options):
    with tempfile.TemporaryDirectory() as folder:
        return run_g4ref(program, folder, *options)["cpu_s"]


PEERS = becquerel_read, becquerel_fit, curie_read, curie_fit, sep, photutils, geant4

if __name__ == "__main__":
    print("\n", {peer.__name__: peer for peer in PEERS}[sys.argv[1]](*sys.argv[2:]))
