"""Marks submissions, a point for each exercise and piece, and writes the grades and the feedback."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from tqdm import tqdm

from nbutils.classroom.class_list import ClassList
from nbutils.classroom.edition import is_build_edition
from nbutils.classroom.marking_process import try_answers
from nbutils.classroom.marking_starts import starter
from nbutils.classroom.submissions import Submission, find_submissions
from nbutils.course.answers import StudentCode
from nbutils.course.exercise_cases import REPLACES
from nbutils.course.pieces import pieces_of
from nbutils.errors import CourseError
from nbutils.files import as_csv, write_atomically
from nbutils.tools.notebooks import exercise_names, find_lessons, read_notebook

_MOST_PROCESSES = 8  # each takes a third of a gigabyte
NOTHING = "Nothing was handed in."


@dataclass
class Grade:
    student: str
    file: str
    lesson: str = ""
    out_of: int = 0
    verdicts: dict[str, tuple[bool, str]] = field(default_factory=dict)
    problem: str = ""  # why none of it could be run
    doubt: str = ""  # why it is given to nobody on the class list
    passed_over: list["Grade"] = field(default_factory=list)  # the student's other notebooks, which get no row

    @property
    def score(self) -> int:
        return sum(passed for passed, _ in self.verdicts.values())

    @property
    def note(self) -> str:
        """All that its row leaves unsaid."""
        notes = [self.doubt, self.problem]
        if copies := [each for each in self.passed_over if each.lesson == self.lesson and self.lesson]:
            others = ", ".join(f"{each.file} ({each.score} of {self.out_of})" for each in copies)
            notes.append(f"Of several copies, the one with the highest score counts: {self.file}, and not {others}.")
        notes += [f"{each.file} is not counted: {each.problem}" for each in self.passed_over if each not in copies]
        return " ".join(filter(None, notes))


def grade(
    paths: Sequence[Path], out: Path, seconds: float, class_list: ClassList | None = None, seed: int = 0
) -> list[Grade]:
    """The rows of grades.csv, and then those of unmatched.csv."""
    exercises = {path.stem: exercise_names(read_notebook(path)) for path in find_lessons()}
    submissions = find_submissions(paths, list(exercises), out, class_list)
    out.mkdir(parents=True, exist_ok=True)
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    with starter.many(), ThreadPoolExecutor(min(cores, _MOST_PROCESSES)) as pool:
        marked = pool.map(partial(_mark, exercises=exercises, seconds=seconds, seed=seed), submissions)
        grades = list(tqdm(marked, "Marking", len(submissions), disable=None))

    placed = {each.student for each in grades if each.lesson}
    known = {each.lesson for each in grades if each.lesson}
    for each in grades:
        if each.student not in placed and len(known) == 1:
            each.lesson = min(known)  # what everyone else handed in
    # What could not be marked is out of as much as most of its lesson, since the build edition has more to answer.
    sizes = Counter((each.lesson, len(each.verdicts)) for each in grades if each.verdicts)
    usual = dict(sorted(sizes, key=lambda size: (sizes[size], size)))
    strays = [each for each in grades if each.doubt]
    grades = _one_for_each_lesson([each for each in grades if not each.doubt])
    if class_list:
        grades = [row for each in class_list.students for row in _rows_of(each.name, sorted(known) or [""], grades)]
    for each in grades + strays:
        each.out_of = len(each.verdicts) or usual.get(each.lesson) or len(exercises.get(each.lesson, ()))
    _write_feedback(grades, out / "feedback")
    _write_tables(grades, strays, class_list, out)
    return grades + strays


def _one_for_each_lesson(grades: Sequence[Grade]) -> list[Grade]:
    """The best copy counts, since neither a file's date nor its name says reliably which is the last."""
    copies = defaultdict(list)
    for number, each in enumerate(grades):
        copies[each.student, each.lesson or number].append(each)
    rows = []
    for same in copies.values():
        rows.append(best := max(same, key=lambda each: (each.score, not each.problem)))
        best.passed_over = [each for each in same if each is not best]
    return rows


def _rows_of(student: str, lessons: Sequence[str], grades: Sequence[Grade]) -> list[Grade]:
    """One for each lesson. What belongs to no lesson is named in those that lack a notebook, or else in the first."""
    own = [each for each in grades if each.student == student]
    found = {each.lesson: each for each in own if each.lesson}
    unplaced = [each for each in own if not each.lesson]
    missing = "No notebook of this lesson was handed in." if unplaced else NOTHING
    rows = [found.get(lesson) or Grade(student, "", lesson, problem=missing) for lesson in lessons]
    for row in [row for row in rows if row.lesson not in found] or rows[:1]:
        row.passed_over += [each for each in unplaced if each.file]
    return rows


def _mark(submission: Submission, exercises: Mapping[str, Sequence[str]], seconds: float, seed: int) -> Grade:
    result = Grade(submission.student, "/".join(submission.file.parts) if submission.file else "")
    result.doubt = submission.doubt
    result.lesson = next((lesson for lesson in exercises if lesson in result.file), "")
    try:
        cells = submission.code()
    except CourseError as error:
        result.problem = str(error)
        return result

    # Files get renamed, so what a notebook holds counts for more than what it is called.
    words = set(re.findall(r"\b(?:def\s+|class\s+|check\(|check_piece\()(\w+)", "\n".join(cells)))
    build = is_build_edition("\n".join(cells))
    asked = {lesson: _asked(lesson, names, words, build) for lesson, names in exercises.items()}
    found = {lesson: len(words.intersection(names)) for lesson, names in asked.items()}
    if max(found.values()) > found.get(result.lesson, 0):
        result.lesson = max(found, key=found.__getitem__)
    if not result.lesson:
        result.problem = "This notebook has none of the course's exercises."
        return result

    code, answers = StudentCode(cells), {}
    for name in asked[result.lesson]:
        try:
            answers[name] = code.needed_for(name, pieces_of(result.lesson) if build else {})
            result.verdicts[name] = False, ""  # keeps the lesson's order
        except CourseError as error:
            result.verdicts[name] = False, str(error)
    result.verdicts |= try_answers(answers, seconds, seed)
    return result


def _asked(lesson: str, exercises: Sequence[str], words: set[str], build: bool) -> list[str]:
    """A copy from before an exercise was replaced is marked on the one that it has."""
    names = [REPLACES[name] if name not in words and REPLACES.get(name) in words else name for name in exercises]
    return [*(pieces_of(lesson) if build else ()), *names]


def _write_tables(grades: Sequence[Grade], strays: Sequence[Grade], class_list: ClassList | None, out: Path) -> None:
    header = ["student", "lesson", "score", "out_of"]
    rows = [[each.student, each.lesson, each.score, each.out_of] for each in grades]
    if class_list:
        ids = {student.name: (*student.ids, "")[0] for student in class_list.students}
        header += ["id", "note"]
        rows = [[*row, ids[each.student], each.note] for row, each in zip(rows, grades, strict=True)]
        # Written even if empty, so that those of an earlier run are not taken for this one's.
        unmatched = [(each.student, each.lesson, each.score, each.out_of, each.note) for each in strays]
        _write(out / "unmatched.csv", as_csv([("file", "lesson", "score", "out_of", "note"), *unmatched]))
        _write(out / "unmatched.txt", "\n".join(_feedback(each.student, [each]) for each in strays))
    _write(out / "grades.csv", as_csv([header, *rows]))


def _write(path: Path, text: str) -> None:
    """Excel needs the byte-order mark to read Chinese."""
    write_atomically(path, text.encode("utf-8-sig", errors="replace"))


def _feedback(student: str, grades: Sequence[Grade]) -> str:
    lines = [student]
    for each in grades:
        lines += ["", f"{each.lesson or 'Unknown lesson'}: {each.score} of {each.out_of}"]
        lines += filter(None, [each.file, each.note])
        messages = [message.replace("\n", "\n     ") for _, message in each.verdicts.values()]
        lines += [f"  {number}. {message}" for number, message in enumerate(messages, start=1)]
    return "\n".join([*lines, ""])


def _write_feedback(grades: Sequence[Grade], folder: Path) -> None:
    taken: Counter[str] = Counter()
    for student in dict.fromkeys(each.student for each in grades):
        name = re.sub(r"[^\w ()',=+@-]", "_", student)[:60].strip() or "_"
        taken[name.casefold()] += 1  # two names may differ only in what a file's name cannot hold
        name += f".{taken[name.casefold()]}" * (taken[name.casefold()] > 1)
        _write(folder / f"{name}.txt", _feedback(student, [each for each in grades if each.student == student]))
