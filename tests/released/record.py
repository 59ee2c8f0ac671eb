"""Records what a release promises, in a new folder. Run it with that release's package:

git worktree add ../release COMMIT
PYTHONPATH=../release python tests/released/record.py tests/released/COMMIT
"""

import ast
import importlib
import inspect
import os
import pkgutil
import shutil
import sys
import typing
import zipfile
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import nbformat
import surface
import trainings
from nbutils.course.figures import FIGURES_MIME
from nbutils.course.notebooks import find_lessons, read_notebook
from nbutils.course.reports import write_reports
from nbutils.course.runner import run_lessons

import nbutils
from nbutils.cog import build_table, load_cog
from nbutils.course import experiments
from nbutils.egcm.reading import cached_read
from nbutils.files import course_folder, write_json


def folders():
    inner = [f"nbutils.{found.name}" for found in pkgutil.iter_modules(nbutils.__path__) if found.ispkg]
    return {name: importlib.import_module(name).__all__ for name in ["nbutils", *inner]}


def imported_by_lessons():
    cells = [cell for path in find_lessons() for cell in read_notebook(path).cells if cell.cell_type == "code"]
    imports = [node for cell in cells for node in ast.walk(ast.parse(cell.source)) if isinstance(node, ast.ImportFrom)]
    return {(node.module, each.name) for node in imports if node.module.startswith("nbutils") for each in node.names}


def classes_in(hint):
    found = [hint] if inspect.isclass(hint) and surface.is_ours(hint) else []
    return found + [kind for part in typing.get_args(hint) for kind in classes_in(part)]


def names():
    """What is exported or imported, and every class that those take or return, such as a recipe."""
    left = sorted({(folder, name) for folder, public in folders().items() for name in public} | imported_by_lessons())
    found = {}
    for module, name in left:
        thing = getattr(importlib.import_module(module), name)
        found[f"{module}:{name}"] = surface.describe(thing)
        parts = surface.members(thing).values() if inspect.isclass(thing) and surface.is_ours(thing) else [thing]
        hints = [hint for part in parts for hint in getattr(part, "__annotations__", {}).values()]
        reached = {(kind.__module__, kind.__name__) for hint in hints for kind in classes_in(hint)}
        left += sorted(reached - set(left))
    return dict(sorted(found.items()))


def pack_lessons(path):
    """Of the outputs, only the reported figures are kept."""
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.write(course_folder("notebooks") / "expected.toml", "expected.toml")
        for lesson in find_lessons():
            notebook = read_notebook(lesson)
            for cell in (cell for cell in notebook.cells if cell.cell_type == "code"):
                cell.outputs = [output for output in cell.outputs if FIGURES_MIME in output.get("data", {})]
            archive.writestr(lesson.name, nbformat.writes(notebook))


def store_formats(out):
    found = {}
    for name, (train, output) in trainings.RUNS.items():
        train(folder=out / name, stop_after=trainings.STOP)
        found[name] = {"output": trainings.some(output(out / name)), "losses": train().losses}
    trainings.translator(build=trainings.WithBatchNorm, folder=out / "batch-norm", stop_after=trainings.STOP)
    misspelt = replace(trainings.narrow(trainings.recipe_for("quick").model), positions="Learned")
    trainings.translator(misspelt, folder=out / "misspelt", stop_after=trainings.STOP)
    found["misspelt"] = {"output": trainings.some(trainings.RUNS["translator"][1](out / "misspelt"))}
    trainings.translator(training=trainings.OwnTraining(steps=6.0), folder=out / "subclass", stop_after=trainings.STOP)
    write_json(out / "found.json", found)

    os.environ["NBUTILS_CACHE"] = str(out / "cache")
    build_table(*load_cog(out / "cog"), trainings.DOCUMENTS)
    cached_read(*trainings.stand_in()[1], trainings.SENTENCES, "stand-in")
    (out / "experiments").mkdir()
    shutil.copy(experiments.experiment_path("processes"), out / "experiments")
    with TemporaryDirectory() as scratch:
        results = run_lessons(find_lessons(["00"]), {"profile": "quick", "data": "starter"}, Path(scratch), check=True)
    write_reports(results, out / "report")


if __name__ == "__main__":
    (out := Path(sys.argv[1]).resolve()).mkdir()
    lessons = {path.stem: surface.lesson(path) for path in find_lessons()}
    recorded = {"__all__": folders(), "names": names(), "commands": surface.commands(), "lessons": lessons}
    write_json(out / "surface.json", recorded)
    pack_lessons(out / "lessons.zip")
    store_formats(out / "stored")
