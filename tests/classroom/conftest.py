import nbformat
import pytest

from nbutils.classroom.copies import student_copy
from nbutils.tools.notebooks import find_lessons, tagged


@pytest.fixture(scope="session")
def handed_in(solutions):
    """A student's copy of a lesson, as text: solved, but for the cells named, which get that source or are deleted."""

    def make(lesson="02", **changes):
        notebook = student_copy(find_lessons([lesson])[0])
        for cell in tagged(notebook, "exercise"):
            name = cell.metadata.nbutils.exercise
            cell.source = changes.get(name, f"{solutions[name]}\ncheck({name})")
        notebook.cells = [cell for cell in notebook.cells if cell.source]
        return nbformat.writes(notebook)

    return make
