"""Time and memory of the command line, as a whole process, on files past each limit and on the worst ones within them.

python benchmarks/file_limits.py    # POSIX only; it writes files of up to 100 MB, one at a time

It fails if a file is not refused within 2 CPU seconds and 500 MB.
"""

import gzip
import io
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from astropy.io import fits

MB = 1_000_000
SPECTRUM, FRAME = ["gamma", "info"], ["tritium", "clusters"]
SETUP = ["gamma", "efficiency"]
CALIBRATION = ["gamma", "assay", "absent.spe", "--calibration"]
LAUNCH = """import resource, subprocess, sys
status = subprocess.call([sys.executable, "-c", "from lowcount.cli.main import run; run()", *sys.argv[1:]])
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(status, used.ru_utime + used.ru_stime, used.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3))"""


def n42(channel_data, records=1):
    spectrum = f'<Spectrum><ChannelData compressionCode="CountedZeroes">{channel_data}</ChannelData></Spectrum>'
    return f"<RadInstrumentData>{spectrum * records}</RadInstrumentData>".encode()


def header(**cards):
    text = "".join(f"{key:8}= {value:>20}".ljust(80) for key, value in cards.items()) + "END".ljust(80)
    return (text + " " * (-len(text) % 2880)).encode()


def image(side):
    return header(SIMPLE="T", BITPIX=16, NAXIS=2, NAXIS1=side, NAXIS2=side)


def extension(values):
    return header(XTENSION="'IMAGE'", BITPIX=8, NAXIS=1, NAXIS1=values, PCOUNT=0, GCOUNT=1)


def rice_bomb():
    stream = io.BytesIO()
    fits.CompImageHDU(np.zeros((20, 20), "i2")).writeto(stream)
    return stream.getvalue().replace(b"ZNAXIS1 =" + b"20".rjust(21), b"ZNAXIS1 =" + b"2000000000".rjust(21))


def zeros(megabytes):
    return gzip.compress(bytes(MB)) * megabytes


EMPTY = header(SIMPLE="T", BITPIX=8, NAXIS=0)
# What the file is: the command, its first bytes, and the size to which it is filled with zeros.
CASES = {
    "spectrum file of 2 GB": (SPECTRUM, lambda: b"$DATA:", 2000 * MB),
    "text of 63 MB": (SPECTRUM, lambda: b"12,345\n" * (9 * MB), 0),
    "one column, 522,000 rows": (SPECTRUM, lambda: b"5\n" * 522_144, 0),
    "table, 780,000 rows": (SPECTRUM, lambda: b"ch;counts\n" + b"".join(b"%d; 5;\n" % n for n in range(780_000)), 0),
    "8 million lines": (SPECTRUM, lambda: b"5\n" * (8 * MB - 1), 0),
    "one line of 15 MB": (SPECTRUM, lambda: b"12, " * 3_900_000, 0),
    "SPE, 4 million values": (SPECTRUM, lambda: b"$DATA:\n0 99\n" + b"1.5 " * 3_900_000, 0),
    "N42, a run of 10^11 zeros": (SPECTRUM, lambda: n42("0 99999999999"), 0),
    "N42, 100,000 records": (SPECTRUM, lambda: n42("0 64", 100_000), 0),
    "N42, 2 billion channels in all": (SPECTRUM, lambda: n42("0 262144", 9000), 0),
    "N42, 30 million channels as text": (SPECTRUM, lambda: n42("1 " * 16384, 1900), 0),
    "N42, one record of 60 MB": (SPECTRUM, lambda: n42("1 " * (30 * MB)), 0),
    "N42, 15 million tags": (SPECTRUM, lambda: b"<RadInstrumentData>" + b"<a/>" * (15 * MB), 0),
    "N42, nested 490,000 deep": (SPECTRUM, lambda: b"<RadInstrumentData>" + b"<a>" * 490_000, 0),
    "random bytes, 15 MB": (SPECTRUM, lambda: os.urandom(15 * MB), 0),
    "frame of 900 million pixels": (FRAME, lambda: image(30_000), 1801 * MB),
    "the same, gzipped": (FRAME, lambda: gzip.compress(image(30_000)) + zeros(1801), 0),
    "gzipped, 10 HDUs of 144 MB": (
        FRAME,
        lambda: gzip.compress(EMPTY) + (gzip.compress(extension(144 * MB)) + zeros(144)) * 10,
        0,
    ),
    "Rice frame of 40 billion pixels": (FRAME, rice_bomb, 0),
    "30,000 HDUs": (FRAME, lambda: EMPTY + extension(0) * 30_000, 0),
    "header of 2 GB": (FRAME, lambda: b"SIMPLE  =", 2000 * MB),
    "set-up file of 2 GB": (SETUP, lambda: b"[detector]", 2000 * MB),
    "set-up file, nested 900,000 deep": (SETUP, lambda: b"a = " + b"[" * 900_000, 0),
    "set-up file, one line of quotes": (SETUP, lambda: "\u201c x".encode() * 190_000, 0),
    "calibration of 2 GB": (CALIBRATION, lambda: b"{", 2000 * MB),
    "other JSON of 99 MB": (CALIBRATION, lambda: b"[" + b"1.5," * 24_700_000 + b"0]", 0),
}


def refusal(command, path):
    """Exit status, CPU seconds and peak MB. A small process stands between: a child inherits its parent's peak."""
    done = subprocess.run([sys.executable, "-c", LAUNCH, *command, path], capture_output=True, text=True, check=True)
    return *map(float, done.stdout.split()[-3:]), done.stderr.removeprefix(f"Error: {path}: ").partition(". ")[0]


def main(words):
    print("| file | CPU s | peak MB | message |\n|---|---|---|---|")
    missed = []
    with tempfile.TemporaryDirectory() as folder:
        for label, (command, opening, size) in CASES.items():
            if all(word in label for word in words):
                (path := Path(folder) / "file").write_bytes(opening())
                os.truncate(path, max(size, path.stat().st_size))
                status, seconds, megabytes, message = refusal(command, path)
                print(f"| {label} | {seconds:.2f} | {megabytes:.0f} | {message[:90]} |", flush=True)
                missed += [label] * (status != 2 or seconds > 2 or megabytes > 500)
    sys.exit(f"Missed: {'; '.join(missed)}" if missed else 0)


if __name__ == "__main__":
    main(sys.argv[1:])
