"""What every lesson promises its reader, as far as it can be seen without running it."""

import ast
import symtable

import pytest

from nbutils.tools.notebooks import find_lessons, read_notebook, tagged

each_lesson = pytest.mark.parametrize("path", find_lessons(), ids=lambda path: path.stem)


def globals_read(table):
    own = {s.get_name() for s in table.get_symbols() if s.is_referenced() and s.is_global()}
    return own.union(*map(globals_read, table.get_children()))


def names_of(source):
    """The global names that a cell takes from other cells, and those that it binds, each with how."""
    needs, binds = set(), {}
    for statement in ast.parse(source).body:
        table = symtable.symtable(ast.unparse(statement), "cell", "exec")
        bound = {s.get_name() for s in table.get_symbols() if s.is_assigned() or s.is_imported()}
        inner = {
            n.id
            for c in ast.walk(statement)
            if isinstance(c, ast.comprehension)
            for n in ast.walk(c.target)
            if isinstance(n, ast.Name)
        }
        simple = isinstance(statement, ast.Assign | ast.AugAssign)  # a loop binds its names before it reads them
        needs |= globals_read(table) - inner - binds.keys() - (set() if simple else bound)
        how = getattr(statement, "module", "import") if isinstance(statement, ast.Import | ast.ImportFrom) else source
        binds |= dict.fromkeys(bound - (set() if isinstance(statement, ast.For) else inner), how)
    return needs, binds


def taken_over(sources):
    """The names that one cell takes from another, and that a third gives another meaning."""
    cells = [names_of(source) for source in sources]
    needed = {name for needs, _ in cells for name in needs}
    return {name for name in needed if len({binds[name] for _, binds in cells if name in binds}) > 1}


def test_a_name_that_is_taken_over_is_found():
    assert taken_over(["weights = 1", "print(weights)", "weights = 2"]) == {"weights"}
    assert taken_over(["x = 1", "def f():\n    return x", "for x in []:\n    pass"]) == {"x"}
    assert taken_over(["x = 1", "x = x + 1"]) == {"x"}
    assert taken_over(["x = 1", "x = 2", "print(x)"]) == {"x"}
    assert not taken_over(["for x in []:\n    print(x)", "x = 2\nprint(x)", "[x for x in []]"])


@each_lesson
def test_no_cell_takes_anothers_variable(path):
    assert taken_over([cell.source for cell in read_notebook(path).cells if cell.cell_type == "code"]) == set()


@each_lesson
def test_the_set_up_is_one_cell_of_at_most_15_lines(path):
    notebook = read_notebook(path)
    set_up, after = notebook.cells[notebook.cells.index(tagged(notebook, "parameters")[0]) + 1 :][:2]
    assert len(set_up.source.splitlines()) <= 15 and after.cell_type == "markdown"


@each_lesson
def test_its_code_has_88_columns(path):
    cells = [cell for cell in read_notebook(path).cells if cell.cell_type == "code"]
    lines = [
        line for cell in cells if "install" not in cell.metadata.get("tags", []) for line in cell.source.split("\n")
    ]
    assert [line for line in lines if len(line) > 88] == []
