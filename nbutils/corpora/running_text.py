"""From the `data` parameter to running text: one stream, or separate documents."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path

from nbutils.corpora.catalogue import CATALOGUE, check_holds, fetch
from nbutils.corpora.loading import DATA_NAMES, check_data, real_or_starter
from nbutils.corpora.pairs import Source
from nbutils.corpora.starter import CREDIT, starter_documents
from nbutils.corpora.text_files import one_spelling, read_text, split_lines, text_of
from nbutils.corpora.unpacking import files_at
from nbutils.corpora.wikipedia import cmrc_articles, dump_articles, natural_spacing, wikitext_articles
from nbutils.errors import CourseError, log

MAX_MILLION_CHARACTERS = 50
MIN_CHARACTERS = 2000
MIN_DOCUMENTS = 4  # two to train on and two to hold out, since a false pair needs a second document
_SUFFIXES = (".txt", ".md")


@dataclass(frozen=True)
class Text(Source):
    train: str = field(repr=False)
    dev: str = field(repr=False)


@dataclass(frozen=True)
class Documents(Source):
    train: list[str] = field(repr=False)
    dev: list[str] = field(repr=False)
    test: list[str] = field(default_factory=list, repr=False)  # only WikiText-2 has one


def load_text(data: str = "auto", notify: Callable[[str], None] = log.warning) -> Text:
    """By default Tiny Shakespeare. The last tenth is held out."""
    if data == "auto":
        return real_or_starter(load_text, notify)
    name, kind, credit = _describe(data, default="shakespeare")
    if name == "wikitext2" and data in CATALOGUE:
        return Text(name, kind, credit, *("\n\n".join(part) for part in _wikitext()[:2]))
    text = (" " if data == "enwiki" else "\n\n").join(_read("shakespeare" if data == "real" else data))
    if len(text) < MIN_CHARACTERS:
        raise CourseError(
            f"{name} has {len(text):,} characters, too few to learn from: give {MIN_CHARACTERS:,} or more."
        )
    cut = len(text) * 9 // 10
    return Text(name, kind, credit, text[:cut], text[cut:])


def load_documents(data: str = "auto", notify: Callable[[str], None] = log.warning) -> Documents:
    """By default WikiText-2, with its validation articles as dev. Of other documents, the last tenth are held out.

    In a folder each file is a document. In a single file, empty lines divide the documents.
    """
    if data == "auto":
        return real_or_starter(load_documents, notify)
    name, kind, credit = _describe(data, default="wikitext2")
    if data in ("real", "wikitext2"):
        return Documents(name, kind, credit, *_wikitext())
    if data == "law":
        return Documents(name, kind, credit, *_law())
    texts = _read(data)
    parts = re.split(r"\n\s*\n", texts[0]) if len(texts) == 1 else texts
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


def as_written(corpus: Documents) -> Documents:
    """WikiText with its punctuation spaced as in ordinary text. Any other corpus is so already."""
    if corpus.name != "wikitext2" or corpus.kind != "real":
        return corpus
    train, dev, test = (list(map(natural_spacing, part)) for part in (corpus.train, corpus.dev, corpus.test))
    return replace(corpus, train=train, dev=dev, test=test)


def read_texts(path: Path | str) -> list[str]:
    """A text file, or each text file in a folder or an archive, with nothing held out."""
    if not (path := Path(path).expanduser()).exists():
        raise CourseError(f"There is no file or folder at {path}.")
    texts, size = [], 0
    for file in files_at(path, _SUFFIXES):
        texts.append(text_of(file))
        if (size := size + len(texts[-1])) > MAX_MILLION_CHARACTERS * 10**6:
            raise CourseError(f"{path} holds more than the limit of {MAX_MILLION_CHARACTERS} million characters.")
    log.warning(f"{path}: read {size:,} characters{f' in {len(texts):,} files' * (len(texts) > 1)}.")
    return list(map(_tidy, texts))


def _describe(data: str, default: str) -> tuple[str, str, str]:
    if data == "starter":
        return "starter", "starter", CREDIT
    if (name := default if data == "real" else data) in CATALOGUE:
        check_holds(name, "text")
        return name, "real" if name == default else "other", CATALOGUE[name].attribution
    return Path(check_data(data)).expanduser().resolve().name, "other", "supplied by the user"


def _wikitext() -> list[list[str]]:
    return [wikitext_articles(read_text(path)) for path in fetch("wikitext2")]


def _law() -> list[list[str]]:
    """Its sentences come shuffled, so ten in a row stand for a document. The second file is held out, less repeats."""
    first, second = (dict.fromkeys(split_lines(read_text(path))) for path in fetch("law"))
    parts = list(first), [line for line in second if line not in first]
    return [["\n".join(lines[start : start + 10]) for start in range(0, len(lines), 10)] for lines in parts]


def _read(data: str) -> list[str]:
    if data == "starter":
        return list(starter_documents())
    if data in CATALOGUE:
        articles = {"enwiki": dump_articles, "cmrc2018": cmrc_articles}.get(data, lambda text: [text])
        return [article for path in fetch(data) for article in articles(read_text(path))]
    return read_texts(data)


def _tidy(text: str) -> str:
    return "\n".join(line.rstrip() for line in split_lines(one_spelling(text))).strip()
