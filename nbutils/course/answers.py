"""Picks out of a student's notebook the code that one answer needs, so that the lesson's training is left out."""

import ast
import re
import symtable
from collections.abc import Sequence
from dataclasses import dataclass

from IPython.core.inputtransformer2 import TransformerManager

from nbutils.errors import CourseError

_DEFINITIONS = (ast.Import, ast.ImportFrom, ast.FunctionDef, ast.ClassDef)
_PARSE_ERRORS = (SyntaxError, ValueError, RecursionError, MemoryError)
_NOT_FOLLOWED = {"check", "display", "get_ipython"}  # the worker has stand-ins for these


@dataclass(frozen=True)
class _Statement:
    cell: int
    source: str
    defines: frozenset[str]
    reads: frozenset[str]
    stands_alone: bool  # an import or a definition; anything else may rest on the rest of its cell
    blank: bool  # an exercise as it was handed out


def _statement(node: ast.stmt, cell: int) -> _Statement:
    source = ast.unparse(node)
    tables = [top := symtable.symtable(source, "cell", "exec")]
    for table in tables:
        tables += table.get_children()
    defines = {symbol.get_name() for symbol in top.get_symbols() if symbol.is_assigned() or symbol.is_imported()}
    if isinstance(node, ast.ImportFrom) and node.names[0].name == "*":
        defines = {"*"}
    reads = {s.get_name() for table in tables for s in table.get_symbols() if s.is_global() and s.is_referenced()}
    blank = isinstance(node, ast.FunctionDef) and source.endswith("):\n    raise NotImplementedError")
    return _Statement(cell, source, frozenset(defines), frozenset(reads), isinstance(node, _DEFINITIONS), blank)


class StudentCode:
    def __init__(self, cells: Sequence[str]) -> None:
        self.statements: list[_Statement] = []
        self.broken: dict[int, tuple[str, str]] = {}  # a cell's source, and why Python cannot read it
        for number, source in enumerate(cells):
            try:
                python = TransformerManager().transform_cell(re.sub(r"\A\s*%%(time|capture)\b.*", "", source))
                self.statements += [_statement(node, number) for node in ast.parse(python).body]
            except _PARSE_ERRORS as error:
                self.broken[number] = source, f"{type(error).__name__}: {error}"

    def needed_for(self, name: str) -> list[str]:
        """The last definition of `name`, with what stands above it in its cell and what it reads from anywhere."""
        # `coverage = coverage(words)` is a use of the answer, and no new version of it.
        versions = [s for s in self.statements if name in s.defines and (s.stands_alone or name not in s.reads)]
        written = [statement for statement in versions if not statement.blank]
        errors = [error for source, error in self.broken.values() if re.search(rf"\bdef\s+{name}\b", source)]
        if errors and not written:
            raise CourseError(f"Not yet: the cell of {name} cannot be run. {errors[-1]}")
        if not versions:
            raise CourseError(f"Missing: no cell defines {name}.")
        answer = (written or versions)[-1]
        checked_in = max([answer.cell, *(s.cell for s in self.statements if s.source == f"check({name})")])

        chosen = [answer, *(s for s in self.statements if "*" in s.defines)]
        for statement in chosen:
            # A function's body sees a name as it stands when the answer is checked; other code, as it stands then.
            cell = max(statement.cell, checked_in) if statement.stands_alone else statement.cell
            for read in sorted(statement.reads - _NOT_FOLLOWED - {name}):
                chosen += [needed for needed in self._making(read, statement, cell) if needed not in chosen]
        # What these read is not followed, since a student's trial may well read the lesson's trained model.
        above = [s for s in self.statements[: self.statements.index(answer)] if s.cell == answer.cell]
        return [statement.source for statement in self.statements if statement in chosen or statement in above]

    def _making(self, name: str, reader: _Statement, cell: int) -> list[_Statement]:
        """The last statement to define `name` by that cell, or else the first. A value comes with what may fill it."""
        found = [s for s in self.statements if name in s.defines and s != reader]
        written = [s for s in found if not s.blank] or found
        nearest = [s for s in written if s.cell <= cell][-1:] or written[:1]
        if not nearest or nearest[0].stands_alone:
            return nearest
        beside = [s for s in self.statements if s.cell == nearest[0].cell and not s.stands_alone]
        return [s for s in beside if name in s.defines | s.reads]
