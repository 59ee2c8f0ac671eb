"""Puts a learner's definition in the place of the package's, throughout this process, and takes it out again."""

import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from types import FunctionType
from typing import Any

_stand_ins: dict[Any, Any] = {}  # by the definition that each replaces
_namespaces: dict[int, dict[str, Any]] = {}  # outside the package: a notebook's, and those of saved pieces


def follow(namespace: dict[str, Any]) -> None:
    """From now on, swap in this namespace too."""
    _namespaces[id(namespace)] = namespace
    _replace(_stand_ins)


def swap(original: Any, stand_in: Any) -> None:
    """With the original as its own stand-in, this undoes an earlier swap."""
    _replace({_stand_ins.pop(original, original): stand_in})
    if stand_in is not original:
        _stand_ins[original] = stand_in


def stand_in_for(original: Any) -> Any:
    return _stand_ins.get(original)


def stand_ins() -> tuple[Any, ...]:
    return tuple(_stand_ins.values())


@contextmanager
def originals() -> Iterator[None]:
    """The package as it was shipped, for a while."""
    held = dict(_stand_ins)
    _stand_ins.clear()
    _replace({stand_in: original for original, stand_in in held.items()})
    try:
        yield
    finally:
        _stand_ins.update(held)
        _replace(held)


def _replace(changes: Mapping[Any, Any]) -> None:
    if all(old is replacement for old, replacement in changes.items()):
        return
    new = {id(old): replacement for old, replacement in changes.items()}
    names = {definition.__name__ for definition in changes}
    package = [vars(module) for name, module in list(sys.modules.items()) if name.startswith("nbutils.")]
    for namespace in [*package, *_namespaces.values()]:
        # Only under its own name, so that `mine = attention_weights` stays what the learner meant.
        namespace.update({name: new[id(namespace[name])] for name in names if id(namespace.get(name)) in new})
    for value in (value for namespace in package for value in namespace.values()):
        ours = isinstance(value, type) and value.__module__.startswith("nbutils.")
        for function in vars(value).values() if ours else [value]:
            if isinstance(function, FunctionType):  # a default, such as `step=train_step`, was bound long ago
                function = getattr(function, "__wrapped__", function)
                if defaults := getattr(function, "__defaults__", None):
                    function.__defaults__ = tuple(new.get(id(each), each) for each in defaults)
                if keywords := getattr(function, "__kwdefaults__", None):
                    function.__kwdefaults__ = {name: new.get(id(each), each) for name, each in keywords.items()}
