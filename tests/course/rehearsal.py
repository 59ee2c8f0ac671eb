"""Runs the lessons one after another in this one process, with no network, and with every taught definition edited.

They run on a pretend accelerator, so a tensor that a lesson or a system leaves on the CPU fails here.
The edit makes each function note the cells that call it. Training and samples are cut short, and plots are built but
not drawn, so the figures mean nothing here. What each lesson did goes to rehearsal.json in the working folder.
"""

import ast
import importlib
import json
import sys
from collections import defaultdict
from pathlib import Path

from IPython.core.interactiveshell import InteractiveShell
from IPython.utils.capture import capture_output
from matplotlib.figure import Figure
from pretend_device import pretending
from traitlets.config import Config

import nbutils.lab
from nbutils.course.lesson import Lesson
from nbutils.tools.notebooks import find_lessons, read_notebook
from nbutils.training import fit

attempts = []


def refuse_network(event, arguments):
    if event in ("socket.connect", "socket.getaddrinfo", "socket.gethostbyname"):
        attempts.append(event)
        raise OSError("There is no network in a rehearsal.")


def edited(source):
    """A method counts for its class."""
    tree = ast.parse(source)
    for definition in tree.body:
        for function in definition.body if isinstance(definition, ast.ClassDef) else [definition]:
            if isinstance(function, ast.FunctionDef):
                function.body[:0] = ast.parse(f"note_call({definition.name!r})").body
    return ast.unparse(tree)


def rehearse(shell, path):
    calls, found = defaultdict(set), {"errors": [], "stderr": "", "html": "", "on the device": 0}
    shell.reset()
    shell.user_ns["note_call"] = lambda name: calls[name].add(cell.id)
    for cell in (cell for cell in read_notebook(path).cells if cell.cell_type == "code"):
        tags = cell.metadata.get("tags", [])
        source = edited(cell.source) if "taught" in tags else cell.source
        with capture_output() as shown, pretending() as device:
            result = shell.run_cell(source + '\nprofile, device = "quick", "mps"' * ("parameters" in tags))
        found["on the device"] += device.operations
        found["stderr"] += shown.stderr
        found["html"] += "".join(output.data.get("text/html", "")[:500] for output in shown.outputs)
        if not result.success:
            found["errors"].append(shown.stdout)
            break
    found["network"], attempts[:] = list(attempts), []
    return found | {"calls": {name: sorted(cells) for name, cells in calls.items()}}


def briefly(model, settings, **options):
    in_two_parts = options.get("stop_after") or options.get("resume")
    return fit(model, settings if in_two_parts else settings.but(steps=min(settings.steps, 2)), **options)


def smaller(lesson, *, quick, **_):
    """A count of sentences, prompts or steps."""
    return max(min(quick, 12), quick // 8) if type(quick) is int else quick


def in_one_process(corpus, trials, seed):
    return {name: nbutils.lab.Lab(corpus).run(trial, seed) for name, trial in trials.items()}


if __name__ == "__main__":
    for module in ("training.runs", "bert.finetuning", "egcm.stand_in", "llama.training"):
        importlib.import_module(f"nbutils.{module}").fit = briefly
    Lesson.by_profile = smaller
    Figure.savefig = lambda *_, **__: None
    nbutils.lab.on_two_processes = in_one_process  # the run on the real data starts the two
    sys.addaudithook(refuse_network)
    shell = InteractiveShell.instance(config=Config({"HistoryManager": {"enabled": False}}), colors="nocolor")
    results = {path.stem: rehearse(shell, path) for path in find_lessons(sys.argv[1:])}
    Path("rehearsal.json").write_text(json.dumps(results), "utf-8")
