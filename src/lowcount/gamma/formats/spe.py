"""Ortec and IAEA SPE: text in blocks, each opened by a line such as `$DATA:`."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import islice

import numpy as np

from lowcount.core.arrays import Floats
from lowcount.core.errors import UnreadableFileError
from lowcount.gamma.formats.content import Content, counts_in_block, number, numbers, words
from lowcount.gamma.formats.dates import Start, read_start
from lowcount.gamma.formats.record import Record, check_complete, damaged
from lowcount.gamma.formats.scales import fitted, in_kev
from lowcount.gamma.spectrum import Spectrum, check_channel_number

_KEYWORD = re.compile(r"\$([A-Za-z][A-Za-z0-9_]{1,30}) ?:")
_SIGNATURE = re.compile(r"^[ \t\"]*\$(SPEC_ID|SPEC_REM|DATE_MEA|MEAS_TIM|DATA) ?:", re.IGNORECASE | re.MULTILINE)
_MONTH_FIRST_WRITER = re.compile(r"AP# *(maestro|gammavision|lowcount)", re.IGNORECASE)
_MAX_BLOCKS = 1000


def matches(content: Content) -> bool:
    return bool(_SIGNATURE.search(content.text[:4096]))


def parse(content: Content) -> list[Record]:
    blocks: dict[str, str] = {}
    for name, body in _blocks(content.text):
        if name == "DATA" and name in blocks:
            raise UnreadableFileError("it has two $DATA blocks", "Save each spectrum in its own file")
        blocks.setdefault(name, body)
    if "DATA" not in blocks:
        raise damaged("it is truncated: it has no $DATA block")
    record = Record(_counts(blocks["DATA"]), start=_start(blocks), title=blocks.get("SPEC_ID", ""))
    times = [number(word, "a time in $MEAS_TIM") for word in words(blocks.get("MEAS_TIM", ""))[:2]]
    record.live_s, record.real_s, *_ = [*times, None, None]
    try:
        record.coefficients, record.unit_is_stated = _energy_scale(blocks)
    except UnreadableFileError as error:
        record.flags.append(f"The energy scale is ignored: {error.cause}.")
    return [record]


def _blocks(text: str) -> Iterator[tuple[str, str]]:
    found = list(islice(_KEYWORD.finditer(text), _MAX_BLOCKS + 1))
    if len(found) > _MAX_BLOCKS:
        raise damaged(f"it has more than {_MAX_BLOCKS} blocks")
    keywords = [match for match in found if _opens_a_line(text, match.start())]
    for match, end in zip(keywords, [*(match.start() for match in keywords[1:]), len(text)], strict=False):
        yield match[1].upper(), text[match.end() : end].strip()


def _opens_a_line(text: str, at: int) -> bool:
    return text[max(0, at - 20) : at].rstrip(' \t"')[-1:] in ("", "\r", "\n")


def _counts(block: str) -> Floats:
    """The block opens with its first and last channel. Some writers give the number of channels for the last."""
    opening = re.match(r"([0-9]{1,12})[ \t;,]+([0-9]{1,12})\b", block)
    if not opening:
        raise damaged("its $DATA block does not open with the first and last channel")
    first, last, counts = int(opening[1]), int(opening[2]), counts_in_block(block[opening.end() :])
    if not (first == 0 and len(counts) == last and last % 2 == 0):
        check_channel_number(last + 1)
        check_complete(len(counts), last - first + 1)
    return counts if first == 1 and len(counts) % 256 == 0 else np.pad(counts, (first, 0))


def _start(blocks: dict[str, str]) -> Start:
    remarks = blocks.get("SPEC_REM", "")
    zone = re.search(r"ZONE# *([+-]\d{4})", remarks)
    text = blocks.get("DATE_MEA", "") + (zone[1] if zone else "")
    return read_start(text, "month", certain=bool(_MONTH_FIRST_WRITER.search(remarks)))


def _energy_scale(blocks: dict[str, str]) -> tuple[list[float], bool]:
    """The fullest scale that is not all zeros, and whether it names its unit."""
    length, *cells = words(blocks.get("MCA_CAL", "")) or ["0"]
    unit = cells.pop() if cells and cells[-1].lower().endswith("ev") else ""
    is_whole = len(cells) >= number(length.lstrip("%"), "the length of $MCA_CAL")
    if any(coefficients := numbers(cells[:8], "$MCA_CAL term").tolist()) and is_whole:
        return in_kev(coefficients, unit), bool(unit)
    cells = [cell for cell in words(blocks.get("ENER_FIT", ""))[:4] if cell.lower() != "kev"]
    if any(linear := numbers(cells, "$ENER_FIT term").tolist()):
        return linear, False
    pairs = numbers(words(blocks.get("ENER_DATA_X") or blocks.get("ENER_DATA", ""))[1:200], "$ENER_DATA value")
    return fitted(pairs[:-1:2], pairs[1::2], 1), False


def to_text(spectrum: Spectrum) -> str:
    """The spectrum as Maestro lays it out. The format has no time zone, so a remark keeps it."""
    title = " ".join(spectrum.title.split()).lstrip('$" ')
    lines = ["$SPEC_ID:", title, "$SPEC_REM:", "DET# 0", "DETDESC# ", "AP# lowcount"]
    if spectrum.start:
        lines += [f"ZONE# {spectrum.start:%z}"] if spectrum.start.tzinfo else []
        lines += ["$DATE_MEA:", f"{spectrum.start:%m/%d/%Y %H:%M:%S}"]
    if spectrum.live_s:
        lines += ["$MEAS_TIM:", f"{spectrum.live_s:.12g} {spectrum.real_s or 0:.12g}"]
    lines += ["$DATA:", f"0 {spectrum.channels - 1}", *(f"{value:8.16g}" for value in spectrum.counts.tolist())]
    if spectrum.energy_coefficients:
        terms = [
            f"{value:.12E}"
            for value in (*spectrum.energy_coefficients, 0.0)[: max(3, len(spectrum.energy_coefficients))]
        ]
        lines += ["$ENER_FIT:", " ".join(terms[:2]), "$MCA_CAL:", str(len(terms)), f"{' '.join(terms)} keV"]
    return "\r\n".join([*lines, ""])
