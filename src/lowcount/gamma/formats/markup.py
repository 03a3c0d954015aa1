"""XML as instruments write it."""

from __future__ import annotations

import re
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from lowcount.core.errors import TooLargeError
from lowcount.gamma.formats.record import damaged

MAX_TAGS = 500_000
_MAX_DEPTH = 40
_BARE_AMPERSAND = re.compile(r"&(?!(?:amp|lt|gt|quot|apos|#\d+|#x[\da-fA-F]+);)")
_BARE_LESS_THAN = re.compile(r"<(?=[\s\d=.])")
_CONTROLS = [chr(code) for code in range(1, 32) if chr(code) not in "\t\n\r"]


def parse_xml(text: str) -> Element:
    """The document's root. Prefixes are cut from tags, since instruments often use some that they never declare."""
    if text.count("<") > MAX_TAGS or text.count("=") > 2 * MAX_TAGS:
        raise TooLargeError(f"it has more than the limit of {MAX_TAGS:,} XML tags", "Sum or split its records first")
    builder = TreeBuilder()
    open_tags: list[str] = []

    def start(tag: str, attributes: dict[str, str]) -> None:
        open_tags.append(tag.rpartition(":")[2])
        if len(open_tags) > _MAX_DEPTH:
            raise damaged(f"its XML is nested more than {_MAX_DEPTH} deep")
        builder.start(open_tags[-1], attributes)

    def refuse_definitions(*_: object) -> None:
        raise damaged("its XML has a DOCTYPE, which no spectrum format uses")

    parser = expat.ParserCreate()
    parser.buffer_text = True
    parser.StartElementHandler = start
    parser.EndElementHandler = lambda _: builder.end(open_tags.pop())
    parser.CharacterDataHandler = builder.data
    parser.StartDoctypeDeclHandler = refuse_definitions
    try:
        parser.Parse(_mended(text).strip(), True)
    except expat.ExpatError as error:
        raise damaged(f"its XML is truncated or damaged ({error})") from error
    return builder.close()


def _mended(text: str) -> str:
    """Instruments copy typed remarks into XML as they are. Zero bytes stay: they show that data was lost."""
    for control in _CONTROLS:
        text = text.replace(control, "?")
    return _BARE_LESS_THAN.sub("&lt;", _BARE_AMPERSAND.sub("&amp;", text))
