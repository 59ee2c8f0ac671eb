"""A program written against the released names, flags and parameters keeps working."""

import importlib

import pytest

from nbutils.tools.notebooks import find_lessons

from . import surface


def breaks(old, new):
    """What a caller of `old` would trip over in `new`. Both are from `surface.describe`."""
    if old is None:
        return []
    if isinstance(old, dict) and isinstance(new, dict):
        gone = [name for name in old if name not in new]
        return gone + [f"{name}: {each}" for name in old if name in new for each in breaks(old[name], new[name])]
    if not (isinstance(old, list) and isinstance(new, list)):
        return [] if old == new else [f"{old} became {new}"]
    optional = [each.partition("=")[0] for each in new]
    lost = [each for each in old if each not in new and each not in optional * ("=" not in each)]
    required = [each for each in new if each not in old and "=" not in each and not each.startswith("VAR_")]
    was, now = ([each.partition("=")[0] for each in side if each.startswith("POSITIONAL")] for side in (old, new))
    return lost + required + ["another order"] * (was != now[: len(was)])


@pytest.mark.parametrize(
    ("new", "broken"),
    [
        (lambda a, b=1, c=2, *, d=3, e=4: 0, False),
        (lambda a=0, b=1, *, d=3: 0, False),
        (lambda x, b=1, *, d=3: 0, True),
        (lambda a, b=2, *, d=3: 0, True),
        (lambda a, b, *, d=3: 0, True),
        (lambda a, c=2, b=1, *, d=3: 0, True),
        (lambda a, b=1, *, d=3, e: 0, True),
        (lambda a, b=1: 0, True),
        (7, True),
    ],
)
def test_the_comparison_tells_an_addition_from_a_break(new, broken):
    assert bool(breaks(surface.describe(lambda a, b=1, *, d=3: 0), surface.describe(new))) == broken


def test_every_name_is_where_it_was_and_takes_what_it_took(released):
    found = {}
    for path, old in released["names"].items():
        module, name = path.split(":")
        found[path] = breaks(old, surface.describe(getattr(importlib.import_module(module), name)))
    assert {path: each for path, each in found.items() if each} == {}


def test_no_folder_exports_less(released):
    for folder, names in released["__all__"].items():
        assert set(names) <= set(importlib.import_module(folder).__all__), folder


def test_every_command_keeps_its_flags_and_their_defaults(released):
    assert breaks(released["commands"], surface.commands()) == []


@pytest.mark.parametrize(("tool", "word"), [("sync", "--check"), ("ranges", "folders"), ("publish", "folder")])
def test_the_maintainers_commands_run_under_their_released_names(start_python, tool, word):
    done = start_python("-m", f"nbutils.course.{tool}", "--help").finish()
    assert done.returncode == 0 and word in done.stdout.lower()


def test_every_lesson_keeps_its_parameters_and_their_defaults(released):
    today = {path.stem: surface.lesson(path)["parameters"] for path in find_lessons()}
    for name, lesson in released["lessons"].items():
        assert lesson["parameters"].items() <= today[name].items()
