"""The daily check on measured spectra: false alarms, and how often faults are caught.

    python benchmarks/gamma_check.py [--days 150]        # with LOWCOUNT_DATA set

Each day is drawn from the counts of one long measured spectrum, so it has real peak shapes and neighbours. A sound
detector's gain, rate and highest line's width scatter by what the charts assume. Widths change as electronic noise
would change them, so that of a low line scatters up to four times as much as is assumed.
"""

import argparse
import math
import tempfile
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
from gamma_data import HPGE, lbnl_file, quito_file
from scipy import ndimage

from lowcount import gamma
from lowcount.gamma.control.charts import BASELINE_COUNTS, judge
from lowcount.gamma.control.history import History
from lowcount.gamma.control.measuring import entry_of

SOURCES = {
    "Eu-152, 16384 channels": lambda: lbnl_file("Eu-152", 10),
    "Co-60, no energy scale": lambda: quito_file("Co-60", 10),
    "mixed, 8192 channels": lambda: HPGE / "iaea2002/spe/QCDSMALL10.spe",
}
FAULTS = {"gain +0.1 %": {"gain": 1.001}, "gain -4 %": {"gain": 0.96}, "width +15 %": {"width": 1.15}}
FAULTS |= {"rate -7 %": {"rate": 0.93}, "no source": {"rate": 1e-4}}


def day(long, number, random, sigma_channels, gain=1.0, width=1.0, rate=1.0):
    """Minutes apart, so that nothing decays. Every day is a little wider than `long`, so that one can be narrower."""
    gain *= 1 + random.normal(0, 0.00015)
    width *= 1.1 * (1 + random.normal(0, 0.02))
    rate *= 1 + random.normal(0, 0.01)
    edges = np.arange(long.channels + 1.0)
    mean = np.diff(np.interp(edges / gain, edges, np.append(0, np.cumsum(long.counts))))
    mean = ndimage.gaussian_filter1d(mean, sigma_channels * math.sqrt(max(width**2 - 1, 1e-4)))
    share = 3e5 / long.counts.sum()
    start = datetime(2026, 1, 1) + timedelta(minutes=number)
    return gamma.Spectrum(
        random.poisson(rate * share * mean), long.live_s * share, None, start, long.energy_coefficients
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--days", type=int, default=150)
    days, random = parser.parse_args().days, np.random.default_rng(0)
    for name, path in SOURCES.items():
        long = gamma.read(path(), start="2026-01-01")
        with tempfile.TemporaryDirectory() as folder:
            gamma.check(Path(folder, "long.json"), long)
            sigma = History.load(Path(folder, "long.json")).periods[0].lines[-1].fwhm_channels / 2.355
            answer = gamma.check(Path(folder, "days.json"), [day(long, n, random, sigma) for n in range(days)])
            (period,) = History.load(Path(folder, "days.json")).periods
        alarms = sum(count.status == "out of control" for count in answer.history)
        print(
            f"{name}: follows {' and '.join(line.name for line in period.lines)}; {alarms} false alarms in {days} days"
        )
        baseline = period.model_copy(update={"entries": period.entries[: BASELINE_COUNTS + 2]})
        for fault, change in FAULTS.items():
            entries = (entry_of(day(long, days, random, sigma, **change), period) for _ in range(20))
            caught = sum(judge(baseline.with_entry(entry), 1)[-1].status == "out of control" for entry in entries)
            print(f"  {fault}: caught on the first day {caught} times of 20")


if __name__ == "__main__":
    main()
