"""Sentence pairs from files, as written: a table, TMX, two aligned files, or a folder or archive of those."""

import re
from collections.abc import Iterator
from pathlib import Path

from nbutils.errors import CourseError
from nbutils.readers.entries import Entry, LeftOut, NothingFound, Pair, from_any, sift, without_notes
from nbutils.readers.markup import elements, plain_text, without_comments
from nbutils.readers.pair_columns import LANGUAGE_TAGS, table_pairs
from nbutils.readers.tables import tables_in
from nbutils.readers.text_files import check_line_lengths, records_text, split_lines, text_of
from nbutils.readers.unpacking import File, check_rows, files_at, plain_name
from nbutils.text.script import has_chinese

MAX_SENTENCE = 5000  # characters; spelling a longer one in subwords would take minutes
_LANGUAGE = re.compile(rf"(?<![a-z])(?:(?P<zh>{LANGUAGE_TAGS['zh']})|(?P<en>{LANGUAGE_TAGS['en']}))(?![a-z])")
_TALK_METADATA = re.compile(r"\s*</?(url|talkid|title|description|keywords|speaker|reviewer|translator|doc)\b")
_IWSLT_PART = re.compile(r"^(?P<train>train\.tags\.)|\.(?:(?P<dev>dev)|(?P<test>tst))\d+\..*\.xml$")
_FORMATTING = re.compile(r"<(/?)(?:bpt|ept|it|ph|ut)\b[^<>]*(?<!/)>")  # TMX's codes for bold, links and so on


def read_pairs(path: Path | str, other: Path | str | None = None, *, encoding: str | None = None) -> list[Pair]:
    """Either column, or either file, may be the Chinese one. What is read and what is left out are logged."""
    return [entry.value for entry in sift(pair_entries(path, other, encoding=encoding), str(path), "pairs")]


def pair_entries(path: Path | str, other: Path | str | None = None, *, encoding: str | None = None) -> list[Entry]:
    paths = [Path(each).expanduser() for each in (path, other) if each is not None]
    files = [file for each in paths for file in without_notes(files_at(each, encoding=encoding))]
    if other is None and len(files) == 1 and paths[0].is_file() and (twin := _twin_beside(paths[0])):
        other, files = twin, files + without_notes(files_at(twin, encoding=encoding))
    if other is not None and len(files) != 2:
        raise CourseError(f"{path} and {other} hold {len(files)} files between them, and aligned files come in twos.")
    check_rows(files, paths[0])
    try:
        entries = list(_aligned(*files)) if other is not None else from_any(_groups(files), _read_group)
    except NothingFound:
        if other is not None or len(files) != 2 or any(file.other_format for file in files):
            raise
        entries = list(_aligned(*files))  # two files that are no tables, whatever their names
    return [entry if isinstance(entry.value, LeftOut) else _checked(entry) for entry in entries]


def iwslt_part(name: str) -> str | None:
    """Whether a file of an IWSLT release belongs to "train", "dev" or "test"."""
    found = _IWSLT_PART.search(plain_name(name))
    return found.lastgroup if found else None


def _checked(entry: Entry) -> Entry:
    zh, en = entry.value
    if not zh or not en:
        return entry._replace(value=LeftOut("with a side missing"))
    if max(len(zh), len(en)) > MAX_SENTENCE:
        return entry._replace(value=LeftOut(f"of more than {MAX_SENTENCE:,} characters"))
    if not has_chinese(zh) and has_chinese(en):
        return entry._replace(value=LeftOut("with the languages the other way round"))
    return entry


def _without_language(name: str) -> tuple[str, str | None]:
    """A name less its last language tag, and that language: corpus.zh-en.zh and corpus.zh-en.en share the first."""
    plain = plain_name(name)
    tags = list(_LANGUAGE.finditer(plain))
    if not tags:
        return name, None
    return f"{Path(name).parent}/{plain[: tags[-1].start()]}*{plain[tags[-1].end() :]}", tags[-1].lastgroup


def _groups(files: list[File]) -> list[list[File]]:
    """Two files whose names differ only in their language go together. Any other file stands alone."""
    by_name: dict[str, list[File]] = {}
    for file in files:
        by_name.setdefault(_without_language(file.name)[0], []).append(file)
    groups = []
    for group in by_name.values():
        twins = len(group) == 2 and {_without_language(file.name)[1] for file in group} == {"zh", "en"}
        groups += [group] if twins else [[file] for file in group]
    return groups


def _twin_beside(path: Path) -> Path | None:
    stem, language = _without_language(str(path))
    if language is None:
        return None
    wanted = (stem, "en" if language == "zh" else "zh")
    return next(
        (
            other
            for other in sorted(path.parent.iterdir())
            if other.is_file() and _without_language(str(other)) == wanted
        ),
        None,
    )


def _read_group(group: list[File]) -> list[Entry]:
    if len(group) == 2:
        return list(_aligned(*group))
    (file,) = group
    if b"<tmx" in file.opening:
        return list(_tmx(file))
    if iwslt_part(file.name):
        raise NothingFound(f"{file.name} is one side of an IWSLT file, and the other side is not with it.")
    return from_any(tables_in(file), table_pairs)


def _tmx(file: File) -> Iterator[Entry]:
    text = without_comments(text_of(file))
    if "</tmx>" not in text:
        raise CourseError(f"{file.name} is cut short: it has no </tmx>.")
    for unit in elements(text, "tu"):
        sides: dict[str | None, str] = {}
        for variant in elements(unit.content or "", "tuv"):
            language = _LANGUAGE.match(variant.attribute("lang").lower())
            for segment in elements(variant.content or "", "seg"):
                if language:
                    sides.setdefault(language.lastgroup, plain_text(_without_codes(segment.content or "")))
        yield Entry(file.name, unit.line, Pair(sides.get("zh", ""), sides.get("en", "")))


def _without_codes(segment: str) -> str:
    """A code may hold text of its own, such as a link's title in <sub>, and further codes within that."""
    first, *parts = _FORMATTING.split(segment)
    kept, depth = [first], 0
    for closes, text in zip(parts[::2], parts[1::2], strict=True):
        depth = max(0, depth + (-1 if closes else 1))
        kept += [] if depth else [text]
    return re.sub("<[^<>]*>", "", "".join(kept))


def _sentences(file: File) -> tuple[list[tuple[int, str]], list[int]]:
    """Each sentence with its line, and the lines that describe a talk."""
    text = "" if file.is_workbook else records_text(file)
    if (
        plain_name(file.name).endswith((".csv", ".xlsx"))
        or 2 * len(re.findall(r"\S\t+\S.*", text)) > text.count("\n") + 1
    ):
        raise NothingFound(f"{file.name} is a table, and no file of aligned lines: put both languages in one table.")
    if re.match(r"\s*<(\?xml|mteval|refset|srcset|doc)\b", text) and "<seg" in text:
        return [(seg.line, plain_text(seg.content or "")) for seg in elements(without_comments(text), "seg")], []
    check_line_lengths(text, file.name)
    lines = list(enumerate(map(str.strip, split_lines(text)), start=1))
    if iwslt_part(file.name) != "train" and not _TALK_METADATA.match(text):
        return lines, []
    metadata = {number for number, line in lines if _TALK_METADATA.match(line)}
    return [each for each in lines if each[0] not in metadata], sorted(metadata)


def _aligned(first: File, second: File) -> Iterator[Entry]:
    (left, metadata), (right, _) = _sentences(first), _sentences(second)
    for longer, shorter in ((left, right), (right, left)):
        while len(longer) > len(shorter) and not longer[-1][1]:
            longer.pop()
    if len(left) != len(right):
        counts = f"{first.name} has {len(left):,} sentences and {second.name} has {len(right):,}"
        raise CourseError(f"{counts}: they are not aligned.")
    rows = [(line, a, b) for (line, a), (_, b) in zip(left, right, strict=True) if a or b]
    chinese = [2 * sum(has_chinese(text) for _, text in side) for side in (left, right)]
    if not min(chinese) <= len(rows) <= max(chinese) or chinese[0] == chinese[1]:
        raise NothingFound(
            f"Found no Chinese-English pairs in {first.name} and {second.name}: one alone must be Chinese."
        )
    yield from (Entry(first.name, line, LeftOut("of talks' metadata")) for line in metadata)
    yield from (Entry(first.name, line, Pair(a, b) if chinese[0] > chinese[1] else Pair(b, a)) for line, a, b in rows)
