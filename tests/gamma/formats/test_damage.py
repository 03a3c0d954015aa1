import os
import random
import re
import warnings

import pytest

from lowcount.core.errors import InputError, TooLargeError, UnreadableFileError
from lowcount.gamma.formats import read, read_blank, read_records
from lowcount.gamma.formats.files import MAX_FILE_BYTES

DAMAGED_FILES = int(os.environ.get("LOWCOUNT_DAMAGED_FILES", 1500))
ODD_VALUES = [
    b"",
    b"0",
    b"-1",
    b"nan",
    b"inf",
    b"1e308",
    b"1e-320",
    b"9" * 30,
    b"1,5",
    b'"',
    b"\xb2",
    b"\xc2\xb2",
    b"\n",
    b"\0",
]
ODD_WORDS = [b"\0\0\0\0", b"\xff\xff\xff\xff", b"\xff\xff\xff\x7f", b"\0\0\x80\x7f", b"\x01\0\x80\x7f", b"\x01\0\0\0"]


def damage(content, chance):
    """Cut, overwrite, drop or repeat a part. Half of the damage falls on the header."""
    at = chance.randrange(min(len(content), chance.choice([140, 600, len(content), len(content)])))
    length = chance.choice([1, 2, 4, 40])
    number = re.compile(rb"[\d.]+").search(content, at)
    kind = chance.randrange(6)
    if kind == 0:
        return content[: at + 1]
    if kind == 1 and number:
        return content[: number.start()] + chance.choice(ODD_VALUES) + content[number.end() :] + b"\n"
    if kind == 2:
        return content[: at & ~1] + chance.choice(ODD_WORDS) + content[(at & ~1) + 4 :]
    replacement = {3: b" ", 4: 2 * content[at : at + length]}.get(kind, chance.randbytes(length))
    return content[:at] + replacement + content[at + length :]


def test_damaged_files_give_a_spectrum_or_a_message(samples, several, saved, capfd):
    chance = random.Random(0)
    originals = [*samples.values(), several("N42_2012", [{"role": "Background"}, {}])]
    refused = 0
    for trial in range(DAMAGED_FILES):
        content = originals[trial % len(originals)]
        for _ in range(chance.choice([1, 1, 2, 5])):
            content = damage(content, chance)
        path = saved(content, chance.choice(["a", "a", "a.tka"]))
        with warnings.catch_warnings(action="error"):
            try:
                found = chance.choice([read, read, read_blank, read_records])(path)
            except InputError as error:
                assert str(error).startswith(str(path))
                refused += 1
                continue
            for spectrum in filter(None, found if isinstance(found, list) else [found]):
                assert spectrum.tables()
                assert min(spectrum.to_dict()["counts"]) >= 0
    assert 0.2 < refused / DAMAGED_FILES < 0.9
    assert capfd.readouterr() == ("", "")


def n42(channel_data, records=1, prologue=""):
    spectrum = f'<Spectrum><ChannelData compressionCode="CountedZeroes">{channel_data}</ChannelData></Spectrum>'
    return f"{prologue}<RadInstrumentData>{spectrum * records}</RadInstrumentData>"


@pytest.mark.parametrize(
    "make",
    [
        lambda: n42("0 99999999999"),
        lambda: n42("0 64", records=10_001),
        lambda: n42("0 262144", records=100),
        lambda: "$DATA:\n0 999999999\n1\n",
        lambda: "5\n" * 300_000,
        lambda: "1,5\n" * 1_000_000,
    ],
)
def test_input_past_a_limit_is_refused(make, reread):
    with pytest.raises(TooLargeError, match="limit"):
        reread(make())


def test_a_huge_file_is_refused_unread(tmp_path):
    with (tmp_path / "huge.spe").open("wb") as stream:
        stream.truncate(MAX_FILE_BYTES + 1)
    with pytest.raises(TooLargeError):
        read(tmp_path / "huge.spe")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"PK\x03\x04", "Excel workbook"),
        (b"\xf3\xff\xff\xff\x02\0\0\0", "list-mode"),
        (n42("0 64", records=0), "no gamma spectrum"),
        (n42("5 5 0"), "length of run"),
        (n42("&a;", prologue='<!DOCTYPE x [<!ENTITY a "1 1">]>'), "DOCTYPE"),
    ],
)
def test_other_files_are_refused_by_name(content, cause, reread):
    with pytest.raises(UnreadableFileError, match=cause):
        reread(content)
