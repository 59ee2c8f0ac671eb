"""Times `nbutils grade` on a class of 30 for lesson 02. Every fifth student has an endless loop in one exercise."""

import re
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from nbutils.classroom.copies import student_copy
from nbutils.tools.notebooks import find_lessons, read_notebook, tagged, write_notebook


def main() -> None:
    (lesson,) = find_lessons(["02"])
    solutions = [re.split("```(?:python)?", cell.source)[1] for cell in tagged(read_notebook(lesson), "solution")]
    with TemporaryDirectory() as folder:
        for student in range(30):
            cells = tagged(notebook := student_copy(lesson), "exercise")
            for cell, solution in zip(cells, solutions, strict=True):
                cell.source = solution
            if student % 5 == 0:
                cells[0].source = f"while True: pass\n{cells[0].source}"
            write_notebook(Path(folder, "class", f"student {student}", lesson.name), notebook)
        started = time.perf_counter()
        subprocess.run([sys.executable, "-m", "nbutils", "grade", "class", "--out", "marks"], cwd=folder, check=True)
        print(Path(folder, "marks", "grades.csv").read_text(encoding="utf-8-sig"))
        print(f"{time.perf_counter() - started:.0f} s")


if __name__ == "__main__":
    main()
