"""From the `data` parameter to running text: one stream, or separate documents."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace

from nbutils.corpora.catalogue import CATALOGUE, texts
from nbutils.corpora.loading import DATA_NAMES, describe, real_or_starter
from nbutils.corpora.pairs import Source
from nbutils.corpora.starter import starter_documents
from nbutils.corpora.wikipedia import cmrc_articles, dump_articles, natural_spacing, wikitext_articles
from nbutils.errors import CourseError, log
from nbutils.readers import read_texts
from nbutils.readers.text_files import split_lines

MIN_CHARACTERS = 2000
MIN_DOCUMENTS = 4  # two to train on and two to hold out, since a false pair needs a second document
_NUMBER = "[0-9０-９零〇一二三四五六七八九十百千两兩]{1,9}"
_HEADING = rf"(?:第 ?{_NUMBER} ?[章回节節卷]|(?i:chapter) [0-9A-Z]\w*|#{{1,3}} )[^\n。]{{0,60}}$"
_BOUNDARIES = {"empty line": r"\n\s*\n", "chapter": rf"(?m)\n(?=[^\S\n]{{0,8}}{_HEADING})", "paragraph": r"\n+"}


@dataclass(frozen=True)
class Text(Source):
    train: str = field(repr=False)
    dev: str = field(repr=False)


@dataclass(frozen=True)
class Documents(Source):
    train: list[str] = field(repr=False)
    dev: list[str] = field(repr=False)
    test: list[str] = field(default_factory=list, repr=False)  # only WikiText-2 has one


def load_text(data: str = "auto", notify: Callable[[str], None] = log.warning, *, encoding: str | None = None) -> Text:
    """By default Tiny Shakespeare. The last tenth is held out."""
    if data == "auto":
        return real_or_starter(load_text, notify)
    name, kind, credit = describe(data, "shakespeare", "text")
    if name == "wikitext2" and data in CATALOGUE:
        return Text(name, kind, credit, *("\n\n".join(part) for part in _wikitext()[:2]))
    text = (" " if data == "enwiki" else "\n\n").join(_read("shakespeare" if data == "real" else data, encoding))
    if len(text) < MIN_CHARACTERS:
        raise CourseError(
            f"{name} has {len(text):,} characters, too few to learn from: give {MIN_CHARACTERS:,} or more."
        )
    cut = len(text) * 9 // 10
    return Text(name, kind, credit, text[:cut], text[cut:])


def load_documents(
    data: str = "auto", notify: Callable[[str], None] = log.warning, *, encoding: str | None = None
) -> Documents:
    """By default WikiText-2, with its validation articles as dev. Of other documents, the last tenth are held out.

    In a folder each file is a document. Too few files are divided: at empty lines, chapters, or else paragraphs.
    """
    if data == "auto":
        return real_or_starter(load_documents, notify)
    name, kind, credit = describe(data, "wikitext2", "text")
    if data in ("real", "wikitext2"):
        return Documents(name, kind, credit, *_wikitext())
    if data == "law":
        return Documents(name, kind, credit, *_law())
    parts = _divided(_read(data, encoding), name)
    documents = list(dict.fromkeys(part.strip() for part in parts if part.strip()))
    if data not in DATA_NAMES and len(documents) < len(parts):
        log.warning(f"{name}: left out {len(parts) - len(documents):,} empty or repeated documents.")
    if len(documents) < MIN_DOCUMENTS:
        raise CourseError(
            f"{name} has {len(documents)} document{'s' * (len(documents) != 1)}, and {MIN_DOCUMENTS} different ones "
            "are needed: divide them with empty lines, or give a folder with a file for each."
        )
    cut = len(documents) - max(2, len(documents) // 10)
    return Documents(name, kind, credit, documents[:cut], documents[cut:])


def _divided(files: list[str], name: str) -> list[str]:
    if len(files) >= MIN_DOCUMENTS:
        return files
    for unit, boundary in _BOUNDARIES.items():
        parts = [part for text in files for part in re.split(boundary, text)]
        # A title page with empty lines does not divide the book behind it.
        even = unit == "paragraph" or 4 * max(map(len, parts)) < 3 * sum(map(len, parts))
        if even and len({part.strip() for part in parts} - {""}) >= MIN_DOCUMENTS:
            if len(files) > 1 or unit != "empty line":
                log.warning(f"{name}: divided into {len(parts):,} documents, one at each {unit}.")
            return parts
    return parts


def as_written(corpus: Documents) -> Documents:
    """WikiText with its punctuation spaced as in ordinary text. Any other corpus is so already."""
    if corpus.name != "wikitext2" or corpus.kind != "real":
        return corpus
    train, dev, test = (list(map(natural_spacing, part)) for part in (corpus.train, corpus.dev, corpus.test))
    return replace(corpus, train=train, dev=dev, test=test)


def _wikitext() -> list[list[str]]:
    return list(map(wikitext_articles, texts("wikitext2")))


def _law() -> list[list[str]]:
    """Its sentences come shuffled, so ten in a row stand for a document. The second file is held out, less repeats."""
    first, second = (dict.fromkeys(split_lines(text)) for text in texts("law"))
    parts = list(first), [line for line in second if line not in first]
    return [["\n".join(lines[start : start + 10]) for start in range(0, len(lines), 10)] for lines in parts]


def _read(data: str, encoding: str | None) -> list[str]:
    if data == "starter":
        return list(starter_documents())
    if data in CATALOGUE:
        articles = {"enwiki": dump_articles, "cmrc2018": cmrc_articles}.get(data, lambda text: [text])
        return [article for text in texts(data) for article in articles(text)]
    return read_texts(data, encoding=encoding)
