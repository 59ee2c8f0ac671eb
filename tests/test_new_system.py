"""The system that docs/architecture.md gives a newcomer works as it is printed."""

import re
import runpy
from types import SimpleNamespace

import torch

from nbutils.files import course_folder


def test_it_trains_resumes_saves_and_loads(tmp_path):
    section = (course_folder("docs") / "architecture.md").read_text("utf-8").partition("## Adding a system")[2]
    (path := tmp_path / "reverse.py").write_text(re.search(r"```python\n(.*?)```", section, re.S)[1], "utf-8")
    system, rows = SimpleNamespace(**runpy.run_path(str(path))), torch.randint(10, (600, 4)).tolist()
    digits, recipe = system.Digits("digits", "starter", "drawn", rows[:500], rows[500:]), system.recipe_for("quick")

    def train(**options):
        return system.train_reverser(system.new_reverser(recipe), digits, recipe, **options)

    assert train(folder=tmp_path / "run", stop_after=25).step == 25
    assert train(folder=tmp_path / "run", resume=True).losses == train().losses
    dev = torch.tensor(digits.dev)
    assert (system.load_reverser(tmp_path / "run")(dev).argmax(dim=-1) == dev.flip(1)).float().mean() > 0.95
