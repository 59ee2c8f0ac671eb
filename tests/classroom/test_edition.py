import ast

import nbformat
import pytest

from nbutils.classroom.copies import student_copy
from nbutils.course.answers import is_blank
from nbutils.course.pieces import all_pieces, pieces_of
from nbutils.tools.notebooks import find_lessons, read_notebook, tagged


def defined(cells):
    return [node for cell in cells for node in ast.parse(cell.source).body if hasattr(node, "name")]


def signatures(node):
    """A class's are its methods'."""
    functions = [part for part in [node, *node.body] if isinstance(part, ast.FunctionDef)]
    functions = functions[:1] if isinstance(node, ast.FunctionDef) else functions
    return [(each.name, ast.unparse(each.args), [*map(ast.unparse, each.decorator_list)]) for each in functions]


@pytest.mark.parametrize("path", find_lessons(), ids=lambda path: path.stem)
def test_the_pieces_are_blank_under_their_tasks_and_all_else_is_the_masters(path):
    master, copy = read_notebook(path), student_copy(path, build=True)
    nbformat.validate(copy)
    assert len({cell.id for cell in copy.cells}) == len(copy.cells)
    blanks, taught = defined(tagged(copy, "piece")), {node.name: node for node in defined(tagged(master, "taught"))}
    assert [node.name for node in blanks] == list(pieces_of(path.name))
    for node, cell in zip(blanks, tagged(copy, "piece"), strict=True):
        assert is_blank(node) and signatures(node) == signatures(taught[node.name]) and not cell.outputs
        task = copy.cells[copy.cells.index(cell) - 1].source
        assert f"`{node.name}`" in task and "minutes" in task and "<summary>Hint 1" in task
    assert {node.name for node in defined(tagged(copy, "taught"))} == taught.keys() - pieces_of(path.name).keys()
    others = [cell.source for cell in master.cells if cell.cell_type == "code" and cell not in tagged(master, "taught")]
    assert [cell.source for cell in copy.cells if cell.source in others] == others
    assert "<summary>Solution" not in nbformat.writes(copy)


def test_no_piece_is_lost_to_another_of_its_name_or_to_an_exercise():
    from importlib import import_module

    from nbutils.course.exercise_cases import CASES

    lessons = {piece.trial.__module__ for piece in all_pieces().values()}
    assert sum(len(import_module(lesson).PIECES) for lesson in lessons) == len(all_pieces())
    assert not all_pieces().keys() & CASES.keys()
