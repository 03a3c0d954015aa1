"""Canberra AVA, as the web interface of a Lynx analyser saves it: XML with a `spectrum` element."""

from __future__ import annotations

from xml.etree.ElementTree import Element

from lowcount.gamma.formats.content import Content
from lowcount.gamma.formats.dates import read_start
from lowcount.gamma.formats.markup import parse_xml
from lowcount.gamma.formats.numerals import counts_in_block, number
from lowcount.gamma.formats.record import Record
from lowcount.gamma.formats.refusals import damaged


def matches(content: Content) -> bool:
    return "<mcadata" in content.text[:200]


def parse(content: Content) -> list[Record]:
    root = parse_xml(content.text)
    spectra = root.findall("spectrum")
    if len(spectra) != 1 or spectra[0].get("units", "sec") != "sec":
        raise damaged("this AVA file does not hold exactly one spectrum with its times in seconds")
    [spectrum] = spectra
    live_s, real_s = (number(spectrum.get(key, "0"), key) for key in ("elapsed_live", "elapsed_real"))
    counts = counts_in_block((spectrum.text or "").replace(",", " "))
    record = Record(counts, live_s, real_s, read_start(_start(spectrum)))
    with record.ignoring_a_bad_scale():
        terms = root.iterfind("calibration_details[@type='energy']/model[@type='polynomial']/coefficient")
        record.coefficients = [number(term.get("value", ""), "a term of the energy scale") for term in terms]
    return [record]


def _start(spectrum: Element) -> str:
    """The year goes before the time: it is written as in `Wed Jan 21 17:14:54 GMT-0500 2015`."""
    parts = spectrum.get("start", "").split()
    return " ".join([*parts[1:3], *parts[5:], *parts[3:5]] if len(parts) == 6 else parts)
