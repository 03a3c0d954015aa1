"""XML as instruments write it."""

from __future__ import annotations

import re
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from lowcount.core.errors import TooLargeError
from lowcount.gamma.formats.refusals import damaged

MAX_TAGS = 500_000
_MAX_DEPTH = 40
_BARE_AMPERSAND = re.compile(r"&(?!(?:amp|lt|gt|quot|apos|#\d+|#x[\da-fA-F]+);)")
_BARE_LESS_THAN = re.compile(r"<(?=[\s\d=.])")
_CONTROLS = [chr(code) for code in range(1, 32) if chr(code) not in "\t\n\r"]


def parse_xml(text: str) -> Element:
    """The document's root. Prefixes are cut from tags, since instruments often use some that they never declare."""
    if len(text) > MAX_TAGS and (text.count("<") > MAX_TAGS or text.count("=") > 2 * MAX_TAGS):
        raise TooLargeError(f"it has more than the limit of {MAX_TAGS:,} XML tags", "Sum or split its records first")

    def refuse_definitions(*_: object) -> None:
        raise damaged("its XML has a DOCTYPE, which no spectrum format uses")

    builder, parser = TreeBuilder(), expat.ParserCreate()
    parser.buffer_text = True
    parser.StartElementHandler = builder.start
    parser.EndElementHandler = builder.end
    parser.CharacterDataHandler = builder.data
    parser.StartDoctypeDeclHandler = refuse_definitions
    try:
        parser.Parse(_mended(text).strip(), True)
    except expat.ExpatError as error:
        raise damaged(f"its XML is truncated or damaged ({error})") from error
    level = [root := builder.close()]
    for _ in range(_MAX_DEPTH):
        for element in level:
            element.tag = element.tag.rpartition(":")[2]
        if not (level := [child for element in level for child in element]):
            return root
    raise damaged(f"its XML is nested more than {_MAX_DEPTH} deep")


def _mended(text: str) -> str:
    """Instruments copy typed remarks into XML as they are. Zero bytes stay: they show that data was lost."""
    for control in _CONTROLS:
        text = text.replace(control, "?")
    return _BARE_LESS_THAN.sub("&lt;", _BARE_AMPERSAND.sub("&amp;", text))
