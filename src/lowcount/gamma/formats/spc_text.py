"""Text SPC, as IAEA identifiers and Cambio write it: lines of `key : value`, then rows of counts."""

from __future__ import annotations

import re

from lowcount.gamma.formats.content import Content
from lowcount.gamma.formats.dates import read_start
from lowcount.gamma.formats.numerals import counts_in_block, number
from lowcount.gamma.formats.record import Record
from lowcount.gamma.formats.refusals import check_complete, damaged


def matches(content: Content) -> bool:
    return all(re.search(rf"{key} *:", content.text[:4096]) for key in ("SpectrumName", "Length"))


def parse(content: Content) -> list[Record]:
    head, mark, rest = content.text.partition("SpectrumText")
    pairs = (line.partition(":") for line in head[:16384].splitlines())
    header = {key.strip(): value.strip() for key, _, value in pairs}
    if not mark or not re.fullmatch("[0-9]{1,9}", header.get("Length", "")):
        raise damaged("it is truncated or damaged: it lacks its Length or its SpectrumText")
    counts = counts_in_block(re.sub(r"^[^\r\n]*", "", rest).replace(",", " "))
    check_complete(len(counts), int(header["Length"]))
    live_s, real_s = (number(header[key], key) if header.get(key) else None for key in ("Livetime", "Realtime"))
    highest_first = re.findall(r"[a-d]= *(\S+)", header.get("CalibCoeff", ""))
    coefficients = [number(term, "a term of CalibCoeff") for term in reversed(highest_first)]
    start = read_start(header.get("Starttime", ""), "day")
    return [Record(counts, live_s, real_s, start, coefficients, title=header.get("SpectrumName", ""))]
