"""The counts, durations and energy scales in the elements of an N42 file."""

from __future__ import annotations

import re
from xml.etree.ElementTree import Element

import numpy as np

from lowcount.core.arrays import Floats
from lowcount.core.errors import UnreadableFileError
from lowcount.gamma.formats.durations import leading_duration
from lowcount.gamma.formats.numerals import number, numbers, plain_integers, words
from lowcount.gamma.formats.record import Record
from lowcount.gamma.formats.refusals import damaged
from lowcount.gamma.formats.scales import NONLINEARITY_FLAG, fitted, from_full_range_fraction, in_kev
from lowcount.gamma.spectrum import MAX_CHANNELS, check_channel_number

_DURATION = re.compile(
    r"(-?)P(?:0+Y)?(?:0+M)?(?:(\d+)D)?(?:T(?:([\d.,]+)H)?(?:([\d.,]+)M)?)?(?:([-+\d.,E]+)(?:S|(?<=T)$|$))?"
)
_CAMBIO_ZERO = 1e-37  # Cambio writes a lone zero as the smallest single-precision number


def seconds_in(text: str, kind: str) -> float | None:
    """An ISO 8601 duration such as PT1H3M2.5S, or a duration as people write it."""
    if match := _DURATION.fullmatch(text.upper()[:60].replace(" ", "")):
        days, hours, minutes, seconds = (number(part or "0", f"the {kind} time") for part in match.groups()[1:])
        return (-1 if match[1] else 1) * (86400 * days + 3600 * hours + 60 * minutes + seconds)
    duration, rest = leading_duration(text.lower()[:60])
    if duration is not None and not rest:
        return duration
    return number(text, f"the {kind} time") if text else None


def counts_of(spectrum: Element) -> Floats:
    """The 2006 edition allows several ChannelData elements, each with the channel, counted from one, of its start."""
    parts: list[Floats] = []
    channels = 0
    for data in spectrum.findall("ChannelData"):
        start = data.get("Start", "1").strip()
        if not re.fullmatch("[0-9]{1,9}", start):
            raise damaged(f"its channel data starts at channel {start[:20]!a}")
        first = max(int(start) - 1, 0)
        if first < channels:
            raise damaged("the ChannelData elements of one of its spectra overlap")
        values = _channel_values(data)
        if first + len(values) > MAX_CHANNELS:
            check_channel_number(first + len(values))
        parts += [np.zeros(first - channels), values]
        channels = first + len(values)
    return np.concatenate(parts)


def _channel_values(data: Element) -> Floats:
    if data.get("ListMode", "").lower() in ("true", "1"):
        raise UnreadableFileError("it is in list mode, and holds single events", "Export it as a spectrum")
    text = data.findtext("Data") or data.text or ""
    plain = plain_integers(text)
    values = numbers(words(text)) if plain is None else plain
    compression = next((value.strip() for name, value in data.items() if "compression" in name.lower()), "")
    if compression.lower().startswith("counted"):
        expanded = _expand_zeros(values)
        return np.where(np.abs(expanded) < _CAMBIO_ZERO, 0.0, expanded) if plain is None else expanded
    if compression.lower() not in ("", "none"):
        cause = f"its channel data is compressed as {compression[:30]!a}, which N42 does not define"
        raise UnreadableFileError(cause, "Export it without compression")
    return values


def _expand_zeros(values: Floats) -> Floats:
    """In CountedZeroes data, each zero is followed by the length of its run."""
    zeros = np.flatnonzero(values == 0)
    runs = np.append(values, 0)[zeros + 1]
    if not ((runs >= 1) & (runs == np.rint(runs))).all():
        raise damaged("its compressed channel data has a zero that no length of run follows")
    repeats = np.ones(len(values), dtype=np.int64)
    repeats[zeros], repeats[zeros + 1] = np.minimum(runs, 1e12), 0
    if repeats.sum() > MAX_CHANNELS:
        check_channel_number(int(repeats.sum()))
    return np.repeat(values, repeats)


def add_scale(record: Record, scale: Element) -> None:
    """Give a record the energy scale of a calibration element: an equation, the channels' edges, or points."""
    equation = scale.find("Equation")
    model = "Polynomial" if equation is None else equation.get("Model", "Polynomial")
    terms = _values(scale.findtext("CoefficientValues") or scale.findtext("Equation/Coefficients"))
    edges = terms if len(terms) >= len(record.counts) else _values(scale.findtext("EnergyBoundaryValues"))
    if len(edges) and (edges is terms or not terms.any()):
        record.fit_edges(edges)
    elif not len(terms):
        record.coefficients = _through_points(scale)
    elif model.lower() == "fullrangefraction":
        record.coefficients = from_full_range_fraction(terms.tolist(), len(record.counts))
    elif model.lower() == "polynomial":
        record.coefficients = terms.tolist()
    else:
        raise damaged(f"its model {model[:30]!a} is not known")
    record.coefficients = in_kev(record.coefficients, scale.get("EnergyUnits", ""))
    if re.search("[1-9]", scale.findtext("EnergyDeviationValues", "")):
        record.flags.append(NONLINEARITY_FLAG)


def _values(text: str | None) -> Floats:
    return numbers(words(text or ""), "energy calibration value")


def _through_points(scale: Element) -> list[float]:
    """Each X and Y holds a value and its uncertainty. A single point, as an identiFINDER writes, gives the gain."""
    points = [[*_values(p.findtext("X"))[:1], *_values(p.findtext("Y"))[:1]] for p in scale.findall("ArrayXY/PointXY")]
    points = [point for point in points if len(point) == 2]
    channels, energies = np.array([[0.0, 0.0], *points] if len(points) < 2 else points).T
    return fitted(channels, energies, 1 if len(points) < 4 else 2)
