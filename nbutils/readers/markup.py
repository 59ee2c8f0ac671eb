"""Elements out of XML and SGML.

Not an XML parser's job: IWSLT and SIGHAN have bare ampersands or no root, and no entity may be expanded.
"""

import html
import re
from collections.abc import Iterator
from html.entities import html5
from typing import NamedTuple

_COMMENT_OR_CDATA = re.compile(r"<!--.*?(?:-->|\Z)|<!\[CDATA\[(.*?)(?:\]\]>|\Z)", re.DOTALL)
_ENTITY = re.compile(r"&(?:#([0-9]{1,7})|#[xX]([0-9a-fA-F]{1,6})|(\w{1,32};))(?(3)|;)")


class Element(NamedTuple):
    line: int
    attributes: str
    content: str | None  # None if it is never closed

    def attribute(self, name: str) -> str:
        found = re.search(rf"""\b{name}\s*=\s*["']?([^\s"']*)""", self.attributes)
        return found[1] if found else ""


def without_comments(text: str) -> str:
    """CDATA becomes ordinary escaped text. The lines keep their numbers."""
    return _COMMENT_OR_CDATA.sub(lambda part: html.escape(part[1] or "") or "\n" * part[0].count("\n"), text)


def elements(text: str, tag: str) -> Iterator[Element]:
    """For a tag that is never nested in itself. Cutting at each opening tag keeps the cost linear in a damaged file."""
    before, *parts = re.split(rf"<{tag}(\s[^<>]*|/|)>", text)
    line = 1 + before.count("\n")
    for attributes, rest in zip(parts[::2], parts[1::2], strict=True):
        content, closed, _ = rest.partition(f"</{tag}>")
        yield Element(line, attributes, "" if attributes.endswith("/") else content if closed else None)
        line += attributes.count("\n") + rest.count("\n")


def plain_text(content: str) -> str:
    """One line, with the standard entities and numbered characters undone."""
    return _ENTITY.sub(_character, " ".join(line.strip() for line in content.split("\n"))).strip()


def _character(entity: re.Match[str]) -> str:
    if entity[3]:
        return html5.get(entity[3], entity[0])
    number = int(entity[1]) if entity[1] else int(entity[2], 16)
    return chr(number) if 0 < number < 0xD800 or 0xE000 <= number <= 0x10FFFF else entity[0]
