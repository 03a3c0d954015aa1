"""Where SandiaSpecUtils and our parsers part on the measured files. docs/spectrum-files.md quotes the figures."""

import csv
from collections import Counter

import numpy as np
import pytest

from lowcount.gamma.formats import read

SpecUtils = pytest.importorskip("SpecUtils")


def difference(path):
    ours, file = read(path), SpecUtils.SpecFile()
    try:
        file.loadFile(str(path), SpecUtils.ParserType.Auto)
    except RuntimeError:
        return "refused"
    theirs = file.measurements()[0]
    counts = np.array(theirs.gammaCounts())
    if len(counts) != ours.channels:
        return "other channels"
    assert np.allclose(counts[2:-2], ours.counts[2:-2], rtol=1e-6), path
    return "a century late" if ours.start and theirs.startTime().year == ours.start.year + 100 else "none"


def test_why_the_parsers_are_our_own(data):
    rows = csv.DictReader((data / "hpge/expected.csv").read_text().splitlines())
    found = Counter(difference(data / "hpge" / row["file"]) for row in rows)
    assert found == {"none": 108, "refused": 9, "other channels": 25, "a century late": 37}
