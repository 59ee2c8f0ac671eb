"""Articles out of the catalogue's three forms of Wikipedia."""

import html
import json
import re

_DIGITS = dict(enumerate(("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")))
_MARKUP = re.compile(
    r"<!--.*?-->"
    r"|<ref\b[^>]*/>|<(ref|math|gallery)\b.*?</\1>|<[^<>\n]*>"  # footnotes and formulas go whole; other tags alone
    r"|\[\[[a-z-]{2,12}:[^\[\]|]*\]\]"  # the same article in another language
    r"|https?://[^\s\]|}]*",
    re.DOTALL,
)
_TEMPLATE_OR_TABLE = re.compile(r"\{[^{}]*\}")
_LINK = re.compile(r"\[\[(?:[^\[\]]*\|)?(?:Category:)?([^\[\]|]*)\]\]")


def wikitext_articles(text: str) -> list[str]:
    """WikiText's articles, a paragraph a line, with no headings. Its rare words, already removed, read [UNK]."""
    articles = re.split(r"\n ?\n = [^=\n].* = \n ?(?=\n)", "\n" + text)[1:]
    plain = (re.sub(r" @(.)@ ", r"\1", article).replace("<unk>", "[UNK]") for article in articles)
    return [
        "\n".join(line for line in map(str.strip, article.split("\n")) if line and not line.startswith("= "))
        for article in plain
    ]


def natural_spacing(text: str) -> str:
    """Undo the spaces that WikiText puts around punctuation."""
    text = re.sub(r'" ([^"\n]*?) "', r'"\1"', text)
    return re.sub(r" (?=[,.;:!?%)]|'(?:s|t|re|ve|ll|d|m)?(?: |$))|(?<=[($£]) ", "", text)


def clean_like_text8(markup: str) -> str:
    """The words that a reader of the page sees, in a to z and single spaces, with each digit spelt out."""
    text = _MARKUP.sub(" ", markup)
    for innermost, replacement in ((_TEMPLATE_OR_TABLE, " "), (_LINK, r"\1")):
        changes = 1
        while changes:
            text, changes = innermost.subn(replacement, text)
    text = re.sub("[0-9]", lambda digit: f" {_DIGITS[int(digit[0])]} ", html.unescape(text))
    return " ".join(re.findall("[a-zA-Z]+", text)).lower()


def dump_articles(xml: str) -> list[str]:
    """The pages of an XML dump that are not redirects, cleaned."""
    pages = map(html.unescape, re.findall(r"<text\b[^>/]*>(.*?)</text>", xml, re.DOTALL))
    return [
        text for page in pages if not page.lstrip().upper().startswith("#REDIRECT") and (text := clean_like_text8(page))
    ]


def cmrc_articles(text: str) -> list[str]:
    return ["\n".join(part["context"] for part in article["paragraphs"]) for article in json.loads(text)["data"]]
