"""Time the spectrum readers beside becquerel, curie and SandiaSpecUtils, on the same measured files.

python benchmarks/spectrum_files.py FOLDER    # the `hpge` folder of the reference data

A peer that is not installed, or that cannot read a file, gets a dash.
"""

import contextlib
import importlib
import io
import logging
import sys
import time
import warnings
from pathlib import Path

from lowcount.gamma.formats import read

FILES = {
    "SPE, 4k": "iaea2002/spe/mix1eq.spe",
    "SPE, 16k": "formats/curie/eu_calib_7cm.Spe",
    "CHN, 16k": "formats/ortec_twins/DH09252025_Ni01_30cm_IDM.Chn",
    "SPC, 8k": "formats/becquerel/Alcatraz14.Spc",
    "CNF, 16k": "formats/nist_qpx/prompt0.cnf",
    "IEC, 2k": "formats/becquerel/hpge_dummy_test_01.iec",
    "PCF, 8k": "formats/interspec/drf_cal_HPGe_Cs137.pcf",
    "N42, 8k": "formats/interspec/trinitite_sample_b.n42",
    "N42, 8 x 16k": "formats/interspec/ba133_source_640s_20100317.n42",
    "Amptek MCA, 8k": "formats/amptek/CH10202025_Xray_Am241_p4.mca",
    "TKA, 16k": "formats/nist_qpx/prompt1.tka",
    "CSV, 8k": "formats/nasa_gamma/gui_test_data_hpge.csv",
    "two columns, 8k": "bonn_hiskp/background.txt",
}


def counts_by_specutils(module, path):
    file = module.SpecFile()
    file.loadFile(path, module.ParserType.Auto)
    return file.measurements()[0].gammaCounts()


READERS = {
    "lowcount": lambda _, path: read(path).counts,
    "becquerel": lambda module, path: module.Spectrum.from_file(path).counts_vals,
    "curie": lambda module, path: module.Spectrum(path).hist,
    "SpecUtils": counts_by_specutils,
}


def best_ms(name, path):
    """The least CPU time of seven reads that each end with the counts in hand, or None."""
    times = []
    logging.disable()
    with contextlib.redirect_stdout(io.StringIO()), warnings.catch_warnings(action="ignore"):
        for _ in range(7):
            try:
                module = importlib.import_module(name)
                start = time.process_time()
                counts = READERS[name](module, str(path))
                times.append(1e3 * (time.process_time() - start))
            except Exception:
                if name == "lowcount":
                    raise
                return None
    return min(times) if len(counts) > 1000 else None


def main(folder):
    print(f"| file | {' | '.join(READERS)} | fastest peer / lowcount |\n|{'---|' * (len(READERS) + 2)}")
    for label, name in FILES.items():
        ours, *peers = times = [best_ms(reader, folder / name) for reader in READERS]
        ratio = f"{min(filter(None, peers)) / ours:.1f}" if any(peers) else "-"
        print(f"| {label} | {' | '.join(f'{ms:.2f}' if ms else '-' for ms in times)} | {ratio} |")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
