"""Amptek MCA: text in sections, each opened by a line such as `<<DATA>>`."""

from __future__ import annotations

import re

from lowcount.gamma.formats.content import Content
from lowcount.gamma.formats.dates import read_start
from lowcount.gamma.formats.numerals import counts_in_block, number, numbers, words
from lowcount.gamma.formats.record import Record
from lowcount.gamma.formats.refusals import check_complete, damaged
from lowcount.gamma.formats.scales import energy_unit_in, fitted, in_kev


def matches(content: Content) -> bool:
    return "<<PMCA SPECTRUM>>" in content.text[:4096].upper()


def parse(content: Content) -> list[Record]:
    _, *parts = re.split(r"<<([\w ]{1,40})>>", content.text, maxsplit=100)
    sections = {name.upper(): body for name, body in zip(parts[::2], parts[1::2], strict=True)}
    if not {"PMCA SPECTRUM", "DATA", "END"} <= sections.keys():
        raise damaged("it is truncated: its channel data does not run from <<DATA>> to <<END>>")
    header = {
        key.upper(): value.strip()
        for key, value in re.findall(
            r"\b(\w+)[^\S\n]+[-\u2013](.*)", sections["PMCA SPECTRUM"][:4096].replace("\r", "\n")
        )
    }
    counts = counts_in_block(sections["DATA"])
    # GAIN is the number of channels, as 256 * 2^GAIN. It is no energy scale.
    if re.fullmatch("[0-8]", header.get("GAIN", "")) and len(counts) % 256:
        check_complete(len(counts), 256 << int(header["GAIN"]))
    live_s, real_s = (number(header[key], key) if header.get(key) else None for key in ("LIVE_TIME", "REAL_TIME"))
    start = read_start(header.get("START_TIME", ""), "month")
    record = Record(counts, live_s, real_s, start, title=header.get("DESCRIPTION", ""))
    with record.ignoring_a_bad_scale():
        record.coefficients = _energy_scale(sections.get("CALIBRATION", ""))
    return [record]


def _energy_scale(section: str) -> list[float]:
    """A line `LABEL - keV`, and pairs of channel and energy, through which Amptek's software draws a straight line."""
    label, *lines = section[:4096].strip().splitlines() or [""]
    pairs = numbers(words(" ".join(lines)), "calibration value")
    return in_kev(fitted(pairs[:-1:2], pairs[1::2], 1), energy_unit_in(label) or label.partition("-")[2])
