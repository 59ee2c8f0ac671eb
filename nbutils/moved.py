"""Old import paths keep working through this one table."""

import sys
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from importlib.util import find_spec, spec_from_loader
from types import ModuleType
from typing import Any

# "module": where all of it is now. "module:name": where one name of a module that is still there has gone.
MOVED = {
    "nbutils.bert.hints": "nbutils.bert.model",
    "nbutils.bert.loss:pretraining_scores": "nbutils.bert.scoring",
    "nbutils.bert.settings": "nbutils.bert.model",
    "nbutils.charlm.baselines": "nbutils.charlm.scoring",
    "nbutils.charlm.inference:surprise": "nbutils.charlm.scoring",
    "nbutils.charlm.inspection": "nbutils.charlm.loss",
    "nbutils.classroom.answers": "nbutils.course.answers",
    "nbutils.cog.cache": "nbutils.cog.inference",
    "nbutils.cog.generation": "nbutils.cog.inference",
    "nbutils.cog.prompts": "nbutils.cog.scoring",
    "nbutils.cog.ranking": "nbutils.cog.scoring",
    "nbutils.cog.segmentation": "nbutils.cog.data",
    "nbutils.cog.settings": "nbutils.cog.model",
    "nbutils.cog.spans": "nbutils.cog.collection",
    "nbutils.corpora.correction_files": "nbutils.readers.correction_files",
    "nbutils.corpora.delimited": "nbutils.readers.delimited",
    "nbutils.corpora.entries": "nbutils.readers.entries",
    "nbutils.corpora.markup": "nbutils.readers.markup",
    "nbutils.corpora.pair_columns": "nbutils.readers.pair_columns",
    "nbutils.corpora.pair_files": "nbutils.readers.pair_files",
    "nbutils.corpora.pairs:Pair": "nbutils.readers.entries",
    "nbutils.corpora.running_text:MAX_MILLION_CHARACTERS": "nbutils.readers.documents",
    "nbutils.corpora.running_text:read_texts": "nbutils.readers.documents",
    "nbutils.corpora.tables": "nbutils.readers.tables",
    "nbutils.corpora.text_files": "nbutils.readers.text_files",
    "nbutils.corpora.unpacking": "nbutils.readers.unpacking",
    "nbutils.course.children": "nbutils.tools.children",
    "nbutils.course.experiments:rounded": "nbutils.training.experiments",
    "nbutils.course.figures": "nbutils.tools.figures",
    "nbutils.course.notebooks": "nbutils.tools.notebooks",
    "nbutils.course.publish": "nbutils.tools.publish",
    "nbutils.course.ranges": "nbutils.tools.ranges",
    "nbutils.course.reports": "nbutils.tools.reports",
    "nbutils.course.runner": "nbutils.tools.runner",
    "nbutils.course.sync": "nbutils.tools.sync",
    "nbutils.egcm.corrector": "nbutils.egcm.inference",
    "nbutils.egcm.decoding": "nbutils.egcm.inference",
    "nbutils.egcm.head": "nbutils.egcm.model",
    "nbutils.egcm.masking": "nbutils.egcm.data",
    "nbutils.egcm.mistakes": "nbutils.egcm.scoring",
    "nbutils.egcm.settings": "nbutils.egcm.model",
    "nbutils.egcm.training:Material": "nbutils.egcm.data",
    "nbutils.egcm.training:prepare": "nbutils.egcm.data",
    "nbutils.lab.results": "nbutils.lab.questions",
    "nbutils.low_resource.examples": "nbutils.low_resource.data",
    "nbutils.low_resource.plans": "nbutils.low_resource.recipes",
    "nbutils.low_resource.shared": "nbutils.low_resource.model",
    "nbutils.text.torchtext_api": "torchtext.data",
    "nbutils.translation.cache": "nbutils.translation.decoding",
    "nbutils.translation.inference:source_language": "nbutils.translation.data",
    "nbutils.translation.training:new_tokenizers": "nbutils.translation.data",
    "nbutils.translation.translator": "nbutils.translation.inference",
}
_SPLIT = {old.partition(":")[0] for old in MOVED} - MOVED.keys()


class OldPaths(SourceFileLoader):
    """A finder for `sys.meta_path`, and the loader of what it finds. `python -m` runs the new file through it too."""

    @classmethod
    def find_spec(cls, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        found = (
            find_spec(MOVED[name]) if name in MOVED else PathFinder.find_spec(name, path) if name in _SPLIT else None
        )
        return found and spec_from_loader(name, cls(name, str(found.origin)), is_package=False)

    def exec_module(self, module: ModuleType) -> None:
        if self.name in MOVED:
            sys.modules[self.name] = import_module(MOVED[self.name])  # the same object, so a patch reaches both
        else:
            super().exec_module(module)
            vars(module)["__getattr__"] = self._moved_name

    def _moved_name(self, name: str) -> Any:
        if f"{self.name}:{name}" not in MOVED:
            raise AttributeError(f"module {self.name!r} has no attribute {name!r}")
        return getattr(import_module(MOVED[f"{self.name}:{name}"]), name)
