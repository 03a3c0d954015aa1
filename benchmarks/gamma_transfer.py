"""Point sources assayed at distances that the calibration did not use, against their stated activities.

LOWCOUNT_DATA=... python benchmarks/gamma_transfer.py [--keep FOLDER]
"""

import argparse
import tempfile

from gamma_data import QUITO_BQ, QUITO_REFERENCE, calibration, point, quito_file, quito_setup, quito_start

from lowcount import gamma


def ratio(tuned, nuclide, distance_cm):
    path = quito_file(nuclide, distance_cm)
    answer = gamma.assay(
        path, tuned, sample=point(distance_cm), reference_time=QUITO_REFERENCE, start=quito_start(path)
    )
    return answer[nuclide].value / QUITO_BQ[nuclide]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--keep", help="a folder in which to keep the calibration")
    with tempfile.TemporaryDirectory() as scratch:
        tuned = calibration("quito", quito_setup([5, 25]), parser.parse_args().keep or scratch)
    print("| calibrated at 5 and 25 cm | 10 cm | 20 cm |\n|---|---|---|")
    for nuclide in QUITO_BQ:
        print(f"| {nuclide} | {ratio(tuned, nuclide, 10):.3f} | {ratio(tuned, nuclide, 20):.3f} |")


if __name__ == "__main__":
    main()
