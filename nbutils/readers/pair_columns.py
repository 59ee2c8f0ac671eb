"""Which columns of a table hold the Chinese and the English."""

import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from itertools import permutations, zip_longest
from typing import NamedTuple, TypeVar

from nbutils.errors import CourseError
from nbutils.readers.entries import Entry, LeftOut, NothingFound, Pair
from nbutils.readers.tables import HEADER, SENTENCE_END, Table, cell_at, sample_of, with_header
from nbutils.text.script import has_chinese, is_chinese, simplified_characters
from nbutils.waiting import tracked

T = TypeVar("T")
LANGUAGE_TAGS = {
    "zh": r"(?:zh|zho|cmn|chi|cn|chinese)(?:[-_](?:cn|tw|hk|sg|han[st]))*",
    "en": r"(?:en|eng|english)(?:[-_](?:us|gb))?",
}
_NAMES = {
    "zh": f"{LANGUAGE_TAGS['zh']}|mandarin|hanzi|中文|汉语|汉字|华语",
    "en": f"{LANGUAGE_TAGS['en']}|英文|英语",
}
_LANGUAGES = "|".join(_NAMES.values())
_ROLES = "target|tgt|trg|translation|sentence|text|front|back|word|meaning|definition"
_ROLES += "|原文|译文|翻译|句子|单词|词语|释义|正面|背面"
_FILLERS = "source|src|simplified|traditional|简体|繁体|内容"
_ASIDES = "examples?|notes?|comments?|remarks?|author|credits?|tags?|category|topic|例句|备注|作者|分类|主题"
_NEVER = "pinyin|id|拼音|编号"
_ID_OR_CREDIT = re.compile(
    r"^[\w:#./-]*[\d_][\w:#./-]*(?<!\.)$|\b[a-z]+[1-5] [a-z]+[1-5]\b|https?://|\bCC[- ]?(BY|0)|©"
)
_PINYIN_ONLY, _ACCENTS = "āēīōūǎěǐǒǔǖǘǚǜ", "áéíóúàèìòù"


@lru_cache(4096)
def _is_name(cell: str, names: str) -> bool:
    """Whether a cell is only a column's name, such as `en`, "English sentence" or 中文（简体）."""
    if len(cell) > 40 or SENTENCE_END.search(cell):
        return False
    words = re.sub(r"[\W_]+", " ", simplified_characters(cell).lower())
    rest, found = re.subn(rf"(?<![a-z])(?:{names})(?![a-z])", "", words)
    return bool(found) and not re.sub(rf"\b(?:{_ROLES}|{_FILLERS}|cn|tw|us|gb|han[st])\b|\s", "", rest)


def _is_english(cell: str) -> bool:
    """A dictionary's English may quote a character or two."""
    return len(re.findall("[A-Za-z]", cell)) > 2 * sum(map(is_chinese, cell))


class _Column(NamedTuple):
    number: int
    head: str
    cells: list[str]  # those that are filled

    def mostly(self, test: Callable[[str], object]) -> bool:
        return 2 * sum(bool(test(cell[-200:])) for cell in self.cells) > len(self.cells)

    def headed(self, names: str) -> bool:
        return _is_name(self.head, names)

    @property
    def never_a_sentence(self) -> bool:
        toned = self.mostly(lambda cell: re.search(f"[{_PINYIN_ONLY}{_ACCENTS}]", cell))
        pinyin = toned and bool(re.search(f"[{_PINYIN_ONLY}]", "".join(self.cells)))
        return pinyin or self.headed(_NEVER) or self.mostly(lambda cell: _is_name(cell, _LANGUAGES))

    @property
    def variety(self) -> int:
        return len({re.sub(r"\d", "", cell) for cell in self.cells})


def _languages_named(cells: list[str]) -> set[str]:
    return {language for language, names in _NAMES.items() for cell in cells if _is_name(cell, names)}


def _names_columns(cells: list[str]) -> int:
    """0 if it does not, and more for each language that it names. Two names for one, as in a dictionary, count once."""
    others = sum(
        _is_name(cell, f"{_ROLES}|{_FILLERS}|{_ASIDES}|{_NEVER}") and not _is_name(cell, _LANGUAGES) for cell in cells
    )
    return 1 + languages if (languages := len(_languages_named(cells))) + others >= 2 else 0


def _could_be_pair(cells: list[str]) -> bool:
    return len(_languages_named(cells)) < 2 and any(
        has_chinese(zh) and _is_english(en) for zh, en in permutations(cells, 2)
    )


def _columns(table: Table) -> list[_Column]:
    header, rows = table.keys or [], sample_of(table)
    with_chinese = [row for row in rows if any(map(has_chinese, row))]
    sample = [row for row in with_chinese if sum(map(bool, row)) > 1]
    if not header and 2 * sum(len(row) > 1 for row in with_chinese) < len(with_chinese) - 3:
        return []  # Chinese text, with a comma and a Latin word here and there
    columns = enumerate(zip_longest(header, *sample, fillvalue=""))
    return [_Column(number, head, list(filter(None, cells))) for number, (head, *cells) in columns if any(cells)]


def _narrowed(left: list[T], *tests: Callable[[T], object]) -> list[T]:
    """Each test narrows the choice, unless it would leave nothing."""
    for test in tests:
        left = list(filter(test, left)) or left
    return left


def _candidates(columns: list[_Column], language: str) -> list[_Column]:
    in_language = has_chinese if language == "zh" else _is_english
    named = [column for column in columns if column.headed(_NAMES[language]) and any(map(in_language, column.cells))]
    left = _narrowed(
        named or [column for column in columns if column.mostly(in_language) and not column.never_a_sentence],
        lambda column: not column.mostly(_is_english if language == "zh" else has_chinese),
        lambda column: not column.headed(_ASIDES),
        lambda column: not column.mostly(_ID_OR_CREDIT.search),
    )
    most = max((column.variety for column in left), default=0)
    # A label, an author or an occasional note has far fewer different values than a column of sentences.
    return _narrowed(left, lambda column: 2 * column.variety > most, lambda column: column.headed(_ROLES))


def _missing(table: Table) -> str:
    rows = sample_of(table)
    if not any(has_chinese(cell) for row in rows for cell in row):
        return "if its Chinese became ???, save it as UTF-8" if "??" in str(rows[:5]) else "it has no Chinese column"
    if 2 * sum(any(map(_is_english, row)) for row in rows) <= len(rows):
        return "it has no English column"
    return "docs/own-data.md has the formats"


def _find_columns(table: Table) -> list[int]:
    columns = _columns(table)
    chinese, english = (_candidates(columns, language) for language in Pair._fields)
    choices = _narrowed(
        [(zh, en) for zh in chinese for en in english if zh != en],
        # A word goes with a word and a sentence with a sentence. Where a row has both, the sentences are wanted.
        lambda choice: len({column.mostly(SENTENCE_END.search) for column in choice}) == 1,
        lambda choice: choice[1].mostly(SENTENCE_END.search),
        lambda choice: choice[1].mostly(lambda cell: cell.count(" ") > 1),
    )
    if not choices:
        advice = _missing(table)
        if bad := next((row for row in table.rows[1:] if isinstance(row.value, LeftOut) and row.value != HEADER), None):
            advice = f"line {bad.line} is one {bad.value}; {advice}"
        raise NothingFound(f"Found no Chinese-English pairs in {table.name}: {advice}.")
    for side, (language, wanted) in enumerate({"zh": "Chinese", "en": "English"}.items()):
        rivals = {choice[side].number: choice[side] for choice in choices}.values()
        if len({simplified_characters("".join(column.cells)) for column in rivals}) > 1:  # two scripts are one text
            names = " and ".join(repr(column.head) if column.head else str(column.number + 1) for column in rivals)
            raise CourseError(
                f"In {table.name}, columns {names} could each be the {wanted}: name the right one {language}."
            )
    return [column.number for column in choices[0]]


def _is_title(pair: Pair) -> bool:
    """Asked only above the first pair: further down, a sentence may well lack a Chinese character."""
    all_chinese = has_chinese(pair.en) and not re.search("[A-Za-z]", pair.en)
    return all(pair) and pair.zh != pair.en and (all_chinese or not has_chinese("".join(pair)))  # "OK" is a pair


def table_pairs(table: Table) -> Iterator[Entry]:
    begun, titles = table.keys is not None, set()  # files that were joined repeat theirs
    columns = _find_columns(table := with_header(table, _names_columns, _could_be_pair))
    for source, line, cells in tracked(table.rows, "Reading pairs"):
        if isinstance(cells, LeftOut):
            yield Entry(source, line, cells)
        elif (pair := Pair(*(cell_at(cells, column) for column in columns))) in titles or (
            not begun and _is_title(pair)
        ):
            titles.add(pair)
            yield Entry(source, line, HEADER)
        else:
            begun = begun or all(pair)
            yield Entry(source, line, pair)
