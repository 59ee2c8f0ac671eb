"""Marks submissions, a point for each exercise, and writes the grades and the feedback."""

import os
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from tqdm import tqdm

from nbutils.classroom.marking_process import try_answers
from nbutils.classroom.submissions import Submission, find_submissions
from nbutils.course.answers import StudentCode
from nbutils.errors import CourseError
from nbutils.files import as_csv, write_atomically
from nbutils.tools.notebooks import exercise_names, find_lessons, read_notebook

_MOST_PROCESSES = 8  # each takes a third of a gigabyte


@dataclass
class Grade:
    student: str
    file: str
    lesson: str = ""
    out_of: int = 0
    verdicts: dict[str, tuple[bool, str]] = field(default_factory=dict)
    problem: str = ""  # why none of it could be run

    @property
    def score(self) -> int:
        return sum(passed for passed, _ in self.verdicts.values())


def grade(paths: Sequence[Path], out: Path, seconds: float) -> list[Grade]:
    exercises = {path.stem: exercise_names(read_notebook(path)) for path in find_lessons()}
    submissions = find_submissions(paths, list(exercises), leave_out=out)
    out.mkdir(parents=True, exist_ok=True)
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    with ThreadPoolExecutor(min(cores, _MOST_PROCESSES)) as pool:
        marked = pool.map(partial(_mark, exercises=exercises, seconds=seconds), submissions)
        grades = list(tqdm(marked, "Marking", len(submissions), disable=None))

    placed = {each.student for each in grades if each.lesson}
    known = {each.lesson for each in grades if each.lesson}
    for each in grades:
        if each.student not in placed and len(known) == 1:
            each.lesson = min(known)  # what everyone else handed in
        each.out_of = len(exercises.get(each.lesson, ()))
    _write_feedback(grades, out / "feedback")
    write_atomically(out / "grades.csv", _as_csv(grades))
    return grades


def _mark(submission: Submission, exercises: Mapping[str, Sequence[str]], seconds: float) -> Grade:
    result = Grade(submission.student, "/".join(submission.file.parts) if submission.file else "")
    result.lesson = next((lesson for lesson in exercises if lesson in result.file), "")
    try:
        cells = submission.code()
    except CourseError as error:
        result.problem = str(error)
        return result

    # Files get renamed, so what a notebook holds counts for more than what it is called.
    words = set(re.findall(r"\b(?:def\s+|check\()(\w+)", "\n".join(cells)))
    found = {lesson: len(words.intersection(names)) for lesson, names in exercises.items()}
    if max(found.values()) > found.get(result.lesson, 0):
        result.lesson = max(found, key=found.__getitem__)
    if not result.lesson:
        result.problem = "This notebook has none of the course's exercises."
        return result

    code, answers = StudentCode(cells), {}
    for name in exercises[result.lesson]:
        try:
            answers[name] = code.needed_for(name)
            result.verdicts[name] = False, ""  # keeps the lesson's order
        except CourseError as error:
            result.verdicts[name] = False, str(error)
    result.verdicts |= try_answers(answers, seconds)
    return result


def _as_csv(grades: Sequence[Grade]) -> bytes:
    """Excel needs the byte-order mark to read Chinese."""
    rows = [(each.student, each.lesson, each.score, each.out_of) for each in grades]
    return as_csv([("student", "lesson", "score", "out_of"), *rows]).encode("utf-8-sig", errors="replace")


def _write_feedback(grades: Sequence[Grade], folder: Path) -> None:
    taken: Counter[str] = Counter()
    for student in dict.fromkeys(each.student for each in grades):
        lines = [student]
        for each in (each for each in grades if each.student == student):
            lines += ["", f"{each.lesson or 'Unknown lesson'}: {each.score} of {each.out_of}"]
            lines += filter(None, [each.file, each.problem])
            lines += [f"  {number}. {message}" for number, (_, message) in enumerate(each.verdicts.values(), start=1)]
        name = re.sub(r"[^\w ()',=+@-]", "_", student)[:60].strip() or "_"
        taken[name.casefold()] += 1  # two names may differ only in what a file's name cannot hold
        name += f".{taken[name.casefold()]}" * (taken[name.casefold()] > 1)
        write_atomically(folder / f"{name}.txt", "\n".join([*lines, ""]).encode("utf-8-sig", errors="replace"))
