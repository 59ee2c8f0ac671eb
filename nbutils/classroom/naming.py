"""What the names of folders and files say about who handed them in."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from os.path import commonprefix
from typing import NamedTuple

Parts = tuple[str, ...]  # a file's path, from the folder or zip that was named

_NUMBER = "[0-9一二三四五六七八九十]{1,3}"
_LESSON = rf"第 ?{_NUMBER} ?[课課讲講章]|(?<![a-z])lesson[ _-]?\d\d?(?!\d)"
_TASK = (
    rf"第 ?{_NUMBER} ?[周週次](?:作业|作業|实验|實驗)?|(?:作业|作業|实验|實驗|练习|練習)[ _-]?{_NUMBER}(?!\d)"
    r"|(?<![a-z])(?:week|hw|homework|assignment|lab|chapter|unit)[ _-]?\d\d?(?!\d)"
)
_COPY = r"(?: ?[(（]\d\d?[)）]|-Copy\d+| - (?:Copy|副本))*"  # what a browser, Jupyter or Explorer adds
_LATE = "(?:LATE_|late_)?"
_PLATFORMS = [
    ("Moodle", r"(?P<name>.+?)_(?P<number>\d+)_assignsubmission_(?P<rest>.*)"),
    ("Blackboard", r"(?P<name>[^_]+_.+?)_(?:attempt|尝试|嘗試)_\d{4}(?:-\d\d){5}(?P<number>)(?P<rest>.*)"),
    ("Canvas", rf"{_LATE}(?P<name>anon_[A-Za-z0-9]{{5}})_{_LATE}(?P<number>)(?:\d{{4,}}_|(?=\w+\.html))(?P<rest>.+)"),
    ("Canvas", rf"(?P<name>[^_\d]+)_{_LATE}(?P<number>\d{{3,}})_\d{{4,}}_(?P<rest>.+)"),
    ("Canvas", rf"(?P<name>[^_]+)_{_LATE}(?P<number>\d{{3,}})_\d{{5,}}_(?P<rest>.+)"),
    ("Canvas", rf"(?P<name>[^_]+)_{_LATE}(?P<number>\d+)_(?P<rest>(?:link|text)\.html)"),
]


class Stamp(NamedTuple):
    """What a platform put into a name."""

    platform: str
    name: str
    number: str  # the platform's own, which tells namesakes apart
    rest: str  # what the student called the file


def _stamp(part: str) -> Stamp | None:
    found = ((platform, re.fullmatch(pattern, part)) for platform, pattern in _PLATFORMS)
    return next((Stamp(platform, **match.groupdict()) for platform, match in found if match), None)


def is_notebook(parts: Parts) -> bool:
    return ".ipynb" in parts[-1].lower()  # also .ipynb.txt


class Naming:
    def __init__(self, lessons: Sequence[str], parts: Iterable[str] = ()) -> None:
        """`parts` are all the names in what was handed in."""
        self._lesson = "|".join([*map(re.escape, lessons), _LESSON])
        self._blackboard = {s.name for part in parts if (s := _stamp(part)) and s.platform == "Blackboard"}

    def stamp(self, part: str) -> Stamp | None:
        if not (found := _stamp(part)) or found.platform != "Blackboard":
            return found
        # Both the assignment and the login may hold an underscore. The assignment is what the students have in common.
        words = found.name.split("_")
        others = [other.split("_")[:-1] for other in self._blackboard if other.startswith(f"{words[0]}_")]
        login = "_".join(words[len(commonprefix(others)) if len(others) > 1 else 1 :])
        return found._replace(name=re.sub(r"^(\d\d?_)+", "", login))

    def names_a_lesson(self, part: str) -> bool:
        return bool(re.fullmatch(rf"(?i)(?:{self._lesson}|{_TASK}|notebooks){_COPY}", part))

    def without_course_words(self, part: str) -> str:
        """What is left of a name to tell its student by."""
        part = re.sub(rf"(?i){self._lesson}|{_TASK}|[(（]\d[)）]|\.(?:ipynb.*|pdf|html|txt|py|zip)$", " / ", part)
        return re.sub("的?(?:作业|作業|练习|練習|实验|實驗|副本)|同学|同學", " / ", part)

    def owners(self, paths: Sequence[Parts], container: str) -> list[tuple[str, str] | None]:
        """A file belongs to its top folder, or if it is loose, to its own name. A folder around all is passed over.

        An owner is a name and a number that tells two apart. The entry of a folder above the students has none.
        """
        paths, top = self._without_lesson_folders(paths), 0
        for depth in range(max(map(len, paths), default=0)):
            inside = [parts[depth:] for parts in paths if any(parts[depth:])]
            around = {parts[:depth] for parts in paths if any(parts[depth:])}
            if len(around) != 1 or any(map(_stamp, min(around))):
                break
            if len({self._owner(parts, "") for parts in inside if is_notebook(parts)}) > 1:
                top = depth
                break
        return [self._owner(parts[top:], (container, *parts)[top]) if any(parts[top:]) else None for parts in paths]

    def _without_lesson_folders(self, paths: Sequence[Parts]) -> list[Parts]:
        """Such folders hold either a class, or the work of the one student in whose folder they lie."""
        # A folder called 02 is a student's, unless all such folders hold the lesson of their number.
        numbered = [(n, p[-1]) for p in paths if is_notebook(p) for n in p[:-1] if re.fullmatch(r"\d\d?", n)]
        by_number = {n for n, _ in numbered if all(name.startswith(f"{m:0>2}_") for m, name in numbered)}

        split: list[tuple[Parts, str, Parts]] = []  # what lies above the first such folder, itself, and what below
        for parts in paths:
            at = [n for n, part in enumerate(parts[:-1]) if part in by_number or self.names_a_lesson(part)]
            below = tuple(part for n, part in enumerate(parts) if at and n > at[0] and n not in at)
            split.append((parts[: at[0]], parts[at[0]], below) if at else (parts, "", ()))
        names: dict[tuple[Parts, str], set[tuple[str, str]]] = defaultdict(set)
        classes = set()
        for above, folder, below in split:
            if below and is_notebook(below):
                names[above, folder] |= {self._owner(below, "")} - {("", "")}
                if len(below) > 1 or len(names[above, folder]) > 1 or _stamp(below[0]):
                    classes.add(above)

        def nameless(below: Parts) -> Parts:
            return (".ipynb" if is_notebook(below) else ".other" * any(below),) if below else ()

        return [above + (below if above in classes else nameless(below)) for above, _, below in split]

    def _owner(self, parts: Parts, container: str) -> tuple[str, str]:
        if stamp := next(filter(None, map(self.stamp, parts)), None):
            return stamp.name, stamp.number
        if len(parts) > 1:
            return parts[0], ""
        name = re.sub(r"(?i)\.ipynb.*|\.\w+$", "", parts[0])
        name = re.sub(rf"(?i)[ _-]*(?:{self._lesson}){_COPY}[ _-]*", " ", name).strip()
        if name and not self.names_a_lesson(name):
            return name, ""
        return (stamp.name, stamp.number) if (stamp := self.stamp(container)) else (container, "")
