"""Ortec and IAEA SPE: text in blocks, each opened by a line such as `$DATA:`."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import islice

from lowcount.core.arrays import Floats
from lowcount.core.errors import UnreadableFileError
from lowcount.gamma.formats.content import Content
from lowcount.gamma.formats.dates import Start, read_start
from lowcount.gamma.formats.numerals import counts_in_block, number, numbers, words
from lowcount.gamma.formats.record import Record, from_channel
from lowcount.gamma.formats.refusals import check_complete, damaged
from lowcount.gamma.formats.scales import fitted, in_kev
from lowcount.gamma.spectrum import MIN_CHANNELS, check_channel_number

_KEYWORD = re.compile(r"\$([A-Za-z][A-Za-z0-9_]{1,30})(?: ?:|(?=\r|\n))")
_SIGNATURE = re.compile(r"^[ \t\"]*\$(SPEC_ID|SPEC_REM|DATE_MEA|MEAS_TIM|DATA) ?:", re.IGNORECASE | re.MULTILINE)
_MONTH_FIRST_WRITER = re.compile(r"AP# *(maestro|gammavision|lowcount)", re.IGNORECASE)
_MAX_BLOCKS = 1000
_FILLER = " \t\r\n,;"  # a spreadsheet fills its rows with separators


def matches(content: Content) -> bool:
    head = content.text[:4096]
    return bool(_SIGNATURE.search(head) or (_KEYWORD.match(head) and "$DATA" in content.text))


def parse(content: Content) -> list[Record]:
    blocks: dict[str, str] = {}
    for name, body in _blocks(content.text):
        if name == "DATA" and name in blocks:
            raise UnreadableFileError("it has two $DATA blocks", "Save each spectrum in its own file")
        blocks.setdefault(name, body)
    if "DATA" not in blocks:
        raise damaged("it is truncated: it has no $DATA block")
    record = Record(_counts(blocks["DATA"]), start=_start(blocks), title=blocks.get("SPEC_ID", ""))
    record.live_s, record.real_s, *_ = [*_times(blocks.get("MEAS_TIM", "")), None, None]
    with record.ignoring_a_bad_scale():
        record.coefficients, record.unit_is_stated = _energy_scale(blocks)
    return [record]


def _blocks(text: str) -> Iterator[tuple[str, str]]:
    found = list(islice(_KEYWORD.finditer(text), _MAX_BLOCKS + 1))
    if len(found) > _MAX_BLOCKS:
        raise damaged(f"it has more than {_MAX_BLOCKS} blocks")
    keywords = [match for match in found if _opens_a_line(text, match.start())]
    for match, end in zip(keywords, [*(match.start() for match in keywords[1:]), len(text)], strict=False):
        yield match[1].upper(), text[match.end() : end].strip().strip(_FILLER)


def _opens_a_line(text: str, at: int) -> bool:
    return text[max(0, at - 20) : at].rstrip(' \t"')[-1:] in ("", "\r", "\n")


def _counts(block: str) -> Floats:
    """The block opens with its first and last channel. Some writers give the number of channels instead."""
    opening = re.match(r"([0-9]{1,12})(?:[ \t;,]+([0-9]{1,12}))?\b", block)
    counts = counts_in_block(block[opening.end() if opening else 0 :].removesuffix("END"))
    if opening and not opening[2] and int(opening[1]) == len(counts):
        return counts
    if not opening or not opening[2]:
        raise damaged("its $DATA block does not open with the first and last channel")
    first, last = int(opening[1]), int(opening[2])
    if not (first == 0 and len(counts) == last and last % 2 == 0):
        check_channel_number(last + 1)
        check_complete(len(counts), last - first + 1)
    return counts if first == 1 and len(counts) % 256 == 0 else from_channel(first, counts)


def _times(block: str) -> list[float]:
    """The live and the real time. A comma between two whole numbers parts them, unless the second is too small."""
    pair = re.fullmatch(r"([0-9]{1,12}),([0-9]{1,12})", block)
    cells = pair.groups() if pair and int(pair[2]) >= int(pair[1]) else words(block)[:2]
    return [number(cell, "a time in $MEAS_TIM") for cell in cells]


def _start(blocks: dict[str, str]) -> Start:
    remarks = blocks.get("SPEC_REM", "")
    zone = re.search(r"ZONE# *([+-]\d{4})", remarks)
    text = blocks.get("DATE_MEA", "") + (zone[1] if zone else "")
    return read_start(text, "month", certain=bool(_MONTH_FIRST_WRITER.search(remarks)))


def _energy_scale(blocks: dict[str, str]) -> tuple[list[float], bool]:
    """The fullest scale that is no placeholder, and whether it names its unit."""
    length, *cells = words(blocks.get("MCA_CAL", "")) or ["0"]
    unit = cells.pop() if cells and cells[-1].lower().endswith("ev") else ""
    is_whole = len(cells) >= number(length.lstrip("%"), "the length of $MCA_CAL")
    coefficients = numbers(cells[:8], "$MCA_CAL term").tolist()
    if is_whole and any(coefficients) and (unit or not _is_identity(coefficients)):
        return in_kev(coefficients, unit), bool(unit)
    cells = [cell for cell in words(blocks.get("ENER_FIT", ""))[:4] if cell.lower() != "kev"]
    if any(linear := numbers(cells, "$ENER_FIT term").tolist()) and not _is_identity(linear):
        return linear, False
    pairs = numbers(words(blocks.get("ENER_DATA_X") or blocks.get("ENER_DATA", ""))[1:], "$ENER_DATA value")
    is_table = len(pairs) >= 2 * MIN_CHANNELS  # of every channel, and not a few calibration points
    return fitted(pairs[:-1:2], pairs[1::2], 3 if is_table else 1), False


def _is_identity(coefficients: list[float]) -> bool:
    return coefficients[:2] == [0, 1] and not any(coefficients[2:])
