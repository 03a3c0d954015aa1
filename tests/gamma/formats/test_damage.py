import pytest

from lowcount.core.errors import TooLargeError, UnreadableFileError
from lowcount.gamma.formats import read
from lowcount.gamma.formats.files import MAX_FILE_BYTES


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
        (b"\xf3\xff\xff\xff\x01\0\0\0", "list-mode"),
        (n42("0 64", records=0), "no gamma spectrum"),
        (n42("5 5 0"), "length of run"),
        (n42("&a;", prologue='<!DOCTYPE x [<!ENTITY a "1 1">]>'), "DOCTYPE"),
    ],
)
def test_other_files_are_refused_by_name(content, cause, reread):
    with pytest.raises(UnreadableFileError, match=cause):
        reread(content)
