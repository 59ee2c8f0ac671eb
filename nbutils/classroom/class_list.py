"""Reads a teacher's list of students, and finds which of them a path names."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from nbutils.classroom.naming import Naming, Parts
from nbutils.errors import CourseError
from nbutils.readers.delimited import delimited_rows
from nbutils.readers.entries import Entry, LeftOut
from nbutils.readers.tables import cell_at, tables_in
from nbutils.readers.text_files import one_spelling, records_text
from nbutils.readers.unpacking import File, files_at

# A column's title, in lower case and without spaces. Of the last four kinds, the first that a student has is shown.
_COLUMNS = {
    "last": "lastname|surname|familyname|姓氏?",
    "first": "firstname|givenname|名字?",
    "name": "(students?|full|sortable|display|english|chinese)?names?|students?"
    "|([学學]生)?姓名|[学學]生|[中英]文名|拼音",
    "number": "student(id|no|num|number)|sisuserid|idnumber|(matric|roll|registration)(no|number)"
    "|[学學][籍工]?[号號]|[学學]生(id|[编編][号號])",
    "login": "(sis)?login(id|name)?|user(name|id)?|netid|account|用[户戶]名|使用者名稱|[账帐帳][号號]|登录(名|id)",
    "email": "(student)?e?mail(address)?|([电電]子)?[邮郵][箱件](地址)?",
    "id": "(canvas)?id|number|[编編][号號]",
}
_NO_STUDENT = re.compile(  # what a gradebook lists among them
    r"(?i)points possible|student, test|test student|.*_previewuser|total"
    "|可能的?得?分数?|满分|测试学生|学生, 测试|[合总]计"
)
_HAN = "\u3400-\u9fff\U00020000-\U0003ffff"
# A long number is a word even beside letters, and a short one is not: alee2 is not alee.
_WORD = re.compile(rf"/|[{_HAN}]+|\d{{5,}}|(?:(?!\d{{5}})[^\W_{_HAN}])+")
_IDENTIFIER = re.compile(r"[\w.+-]+@[\w.-]+|\w*\d{4,}\w*", re.ASCII)
_TITLE_ROWS = 10  # that may stand above the header


@dataclass(frozen=True)
class Student:
    name: str  # as grades.csv shows it; no two have the same
    spellings: tuple[str, ...]
    ids: tuple[str, ...]  # numbers, logins and addresses


def _words(text: str) -> list[str]:
    return _WORD.findall(unicodedata.normalize("NFKC", text).casefold())


def _key(words: Sequence[str]) -> str:
    """Ann Lee is annlee, but 2023001_1 is not 20230011."""
    return re.sub(r"(?<!\d) (?!\d)", "", " ".join(words))


def _unaccented(text: str) -> str:
    return re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", text))


class ClassList:
    def __init__(self, students: Sequence[Student]) -> None:
        self.students = students
        self._written: dict[str, set[Student]] = defaultdict(set)
        self._varied: dict[str, set[Student]] = defaultdict(set)  # surname first or last, and without accents
        for student in students:
            for text in (*student.spellings, *student.ids, *(each.partition("@")[0] for each in student.ids)):
                self._written[_key(_words(text.replace("/", " ")))].add(student)
            for words in (_words(form) for text in student.spellings for form in (text, _unaccented(text))):
                for turn in range(len(words)):
                    self._varied[_key(words[turn:] + words[:turn])].add(student)

    def whose(self, paths: Sequence[Parts], container: str, naming: Naming) -> list[tuple[list[str], bool]]:
        """For each path, the students whom it may name, and whether it is surely the one student's."""
        found = [self._named_in(parts, naming) for parts in paths]
        # The folder or zip that was named is a student's only if it holds nobody else's work.
        owner, _ = self._named_in((container,), naming)
        if owner and all(owner & students for students, _ in found if students):
            found = [self._named_in((container, *parts), naming) for parts in paths]
        return [(sorted(student.name for student in students), sure) for students, sure in found]

    def _named_in(self, parts: Parts, naming: Naming) -> tuple[set[Student], bool]:
        texts, mentions, hints = [], [], []
        for part in parts:
            texts.append(naming.without_course_words(stamp.rest if (stamp := naming.stamp(part)) else part))
            if stamp:
                canvas = stamp.platform == "Canvas"
                key = _key(_words(stamp.name))
                # A platform adds no word to a name: its Li Ming Hua is not the list's Li Ming.
                if key in self._written or key in self._varied or re.search(rf"[{_HAN}]|\d{{5}}", key):
                    mentions += self._mentions(stamp.name, any_order=canvas)
                if canvas and stamp.number and stamp.number in self._written:  # Moodle's is in no gradebook
                    mentions.append(self._written[stamp.number])
        if mentions and len(agreed := set.intersection(*mentions)) == 1:
            return agreed, True  # the platform knows who handed it in, whatever the file is called
        for text in texts:
            mentions += self._mentions(text)
            hints += _words(text)
        if not mentions:
            return set(), False
        if not (agreed := set.intersection(*mentions)):
            return set.union(*mentions), False
        if len(agreed) > 1:  # a short number names nobody, and yet tells namesakes apart
            agreed = {student for student in agreed if set(student.ids) & set(hints)} or agreed
        return agreed, len(agreed) == 1 and not _has_another_number(next(iter(agreed)), hints)

    def _mentions(self, text: str, any_order: bool = False) -> list[set[Student]]:
        """Whom each whole identifier in the text may mean. One inside a longer one does not count."""
        words, found, reached = _words(text), [], 0
        for start in range(len(words)):
            for end in range(len(words), max(start, reached), -1):
                key = _key(words[start:end])
                written, varied = self._written.get(key, set()), self._varied.get(key, set())
                if re.fullmatch(r"\d{1,3}", key):  # more likely a lesson's, unless the list has nothing else
                    written = varied = {s for s in written if s.name == key and set(words) <= {key, "/"}}
                if written or varied:
                    found.append(written | varied if any_order else written or varied)
                    reached = end
                    break
        return found


def _has_another_number(student: Student, words: Sequence[str]) -> bool:
    """As has the work of a namesake who is not on the list. A date is no such number."""
    own = set(re.findall(r"\d{5,}", " ".join(student.ids)))
    numbers = {word for word in words if word.isdigit() and len(word) in map(len, own)}
    return not numbers & own and any(not re.fullmatch(r"20\d\d(0\d|1[0-2])[0-3]\d", number) for number in numbers)


def read_class_list(path: Path) -> ClassList:
    if path.is_dir():
        raise CourseError(f"The class list {path} is a folder: name one file.")
    tables = [rows for file in files_at(path) for rows in _tables(file)]
    headed = [rows for rows in tables if _header_at(rows) is not None]  # other sheets hold notes, or sums
    listed = [student for rows in headed or tables for student in _students(rows)]
    if not listed:
        raise CourseError(f"The class list {path} names no student.")
    students = list(dict.fromkeys(listed))
    namesakes = Counter(_key(_words(student.name)) for student in listed)
    for student in students:
        if namesakes[_key(_words(student.name))] > 1 and not student.ids:
            raise CourseError(f"The class list {path} names {student.name} twice: add each one's student number.")
    namesakes = Counter(student.name for student in students)
    students = [replace(s, name=f"{s.name} ({s.ids[0]})") if namesakes[s.name] > 1 else s for s in students]
    if (most := Counter(student.name for student in students).most_common(1)[0])[1] > 1:
        raise CourseError(f"The class list {path} has two different rows for {most[0]}: keep one.")
    return ClassList(students)


def _tables(file: File) -> list[list[Entry]]:
    if file.is_workbook or file.other_format or file.content.startswith(b"\xd0\xcf"):
        return [table.rows for table in tables_in(file)]
    text = re.sub(r"\Asep=.\n", "\n", records_text(file))
    if re.match(r"\s*[\[{<]", text):
        raise CourseError(f"The class list {file.name} is no list of names: save it as .txt, .csv or .xlsx.")

    def rows(separator: str) -> list[Entry]:
        # The header shows the separator: the readers guess it from Chinese sentences, and a list has none.
        entries = list(delimited_rows(f"sep={separator}\n{text}", file.name))[1:]
        return [entry._replace(line=entry.line - 1) for entry in entries]

    separators = [mark for mark in "\t,;，" if mark == "\t" or mark in text]
    return [max(map(rows, separators), key=lambda entries: max(_titles(entries), default=0))]


def _kind(title: str) -> str:
    """A title may be in two languages, or have a remark in brackets."""
    title = re.sub(r"\(.*?\)", "", unicodedata.normalize("NFKC", title).casefold())
    whole = re.sub(r"[\s._/*:#'-]", "", title)
    halves = re.fullmatch(f"([{_HAN}]+)([a-z]+)|([a-z]+)([{_HAN}]+)", whole)
    forms = [whole, *filter(None, halves.groups() if halves else ())]
    return next((kind for form in forms for kind, pattern in _COLUMNS.items() if re.fullmatch(pattern, form)), "")


def _titles(rows: Sequence[Entry]) -> list[int]:
    """How many columns each of the first rows names."""
    first = (row.value for row in rows[:_TITLE_ROWS])
    return [0 if isinstance(cells, LeftOut) else sum(bool(_kind(cell)) for cell in cells) for cells in first]


def _header_at(rows: Sequence[Entry]) -> int | None:
    return titles.index(max(titles)) if any(titles := _titles(rows)) else None


def _students(rows: Sequence[Entry]) -> Iterator[Student]:
    at = _header_at(rows)
    kinds = [] if at is None else list(map(_kind, rows[at].value))
    for row in rows[0 if at is None else at + 1 :]:
        if isinstance(row.value, LeftOut):
            raise CourseError(f"Line {row.line} of {row.source} has too many cells: put quotes around a name's comma.")
        cells = [" ".join(one_spelling(cell).split()) for cell in row.value]
        names, ids = _by_column(cells, kinds) if kinds else _by_shape(cells, row)
        repeats_header = at is not None and row.value == rows[at].value
        if _words(" ".join(names + ids)) and not (repeats_header or any(map(_NO_STUDENT.fullmatch, names + ids))):
            turned = [" ".join(reversed(name.split(","))) for name in names if "," in name]
            yield Student((names or ids)[0], (*names, *turned), tuple(ids))


def _by_column(cells: list[str], kinds: list[str]) -> tuple[list[str], list[str]]:
    def under(*wanted: str) -> list[str]:
        return [cell for want in wanted for n, kind in enumerate(kinds) if kind == want and (cell := cell_at(cells, n))]

    first, last = " ".join(under("first")), " ".join(under("last"))
    halves = [last + first] if re.fullmatch(f"[{_HAN}]+", last + first) else [f"{first} {last}".strip()]
    names = [*under("name"), *halves, f"{last}, {first}" * bool(first and last)]
    return list(filter(None, names)), under("number", "login", "email", "id")


def _by_shape(cells: list[str], row: Entry) -> tuple[list[str], list[str]]:
    """With no header, a line is one name, with any numbers and addresses beside it."""
    line = re.sub(r"^\d{1,3}[.、)]? ", "", "\t".join(cells).replace('"', ""))
    if all(map(_kind, line.split())):  # titles, with only spaces between them
        return [], []
    pieces = (piece.strip(" ,;<>()（）") for piece in re.split(r"\t|[,;](?! )|，", _IDENTIFIER.sub("", line)))
    names = [" ".join(piece.split()) for piece in pieces if _words(piece)]
    counts = [name for name in names if name.isdigit()]
    if len(names := [name for name in names if name not in counts]) > 1:
        raise CourseError(f"{row.source} has several columns and no header: put `name` or `姓名` above the names.")
    return names, _IDENTIFIER.findall(line) or counts
