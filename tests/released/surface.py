"""The public surface as plain data, so that one release's can be compared with another's."""

import dataclasses
import inspect

import typer
from nbutils.course.notebooks import exercise_names, read_notebook, tagged

from nbutils.cli import app

PLAIN = int | float | str | bytes | None


def is_ours(thing):
    return getattr(thing, "__module__", "").startswith("nbutils")


def parameters(function):
    """Each as "KIND name" or "KIND name=default". A default that is a function stands by its name."""
    return [
        f"{each.kind.name} {each.name}"
        + ("" if each.default is each.empty else f"={getattr(each.default, '__name__', repr(each.default))}")
        for each in inspect.signature(function).parameters.values()
    ]


def members(kind):
    """A class's own public names, with its special methods and its fields."""
    names = {name for base in kind.__mro__ if is_ours(base) for name in vars(base)}
    special = {"__init__", "__new__", "__call__", "__len__", "__getitem__", "__enter__"}
    found = {name: getattr(kind, name) for name in sorted(names) if name in special or not name.startswith("_")}
    fields = dataclasses.fields(kind) if dataclasses.is_dataclass(kind) else ()
    return dict.fromkeys(field.name for field in fields) | found


def describe(thing):
    """A function's parameters, a class's members, a plain constant's value, or else nothing."""
    if inspect.isclass(thing) and is_ours(thing):
        return {name: parameters(each) if is_function(each) else None for name, each in members(thing).items()}
    if is_function(thing):
        return parameters(thing)
    return repr(thing) if isinstance(thing, PLAIN) else None


def is_function(thing):
    return inspect.isfunction(thing) or inspect.ismethod(thing)


def commands(command=None, name="nbutils"):
    """For each command, its flags and arguments with their defaults."""
    command = command or typer.main.get_command(app)
    found = {name: {flag: str(each.default) for each in command.params for flag in each.opts + each.secondary_opts}}
    for word, inner in getattr(command, "commands", {}).items():
        found |= commands(inner, f"{name} {word}")
    return found


def lesson(path):
    notebook = read_notebook(path)
    exec(tagged(notebook, "parameters")[0].source, {}, defaults := {})
    return {"parameters": defaults, "exercises": exercise_names(notebook)}
