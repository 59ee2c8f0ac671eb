"""Everything that decides how a BERT is pre-trained, for each profile."""

from dataclasses import dataclass, replace
from typing import Self

from nbutils.bert.settings import BASE, BertSettings
from nbutils.profiles import PROFILES, check_profile
from nbutils.training import TrainingSettings
from nbutils.training.settings import PassLimitedRecipe


@dataclass(frozen=True, kw_only=True)
class Recipe(PassLimitedRecipe):
    model: BertSettings
    vocabulary_size: int
    batch_size: int
    length: int  # of a training pair, with its three special tokens
    max_passes: int = 40
    quiet_start: bool = False

    def with_hints(self, near: bool, shared: bool) -> Self:
        return replace(self, model=replace(self.model, near_hint=near, shared_hint=shared))


_PAPER = Recipe(
    model=BASE,
    training=TrainingSettings(
        steps=1_000_000,
        learning_rate=1e-4,
        weight_decay=0.01,
        warmup=0.01,
        cooldown=0.99,
        evaluations=40,
        mixed_precision=True,
    ),
    vocabulary_size=30_522,
    batch_size=256,
    length=128,
)

_LAPTOP = Recipe(
    model=BertSettings(
        width=128,
        heads=4,
        feed_forward=256,
        encoder_layers=3,
        norm="pre",
        max_length=64,
        embedding_dropout=0.0,
        dropout=0.0,
        inner_dropout=0.0,
        near_hint=True,
        shared_hint=True,
    ),
    training=TrainingSettings(
        steps=2600, optimizer="muon", learning_rate=1e-2, weight_decay=0.1, warmup=0.04, cooldown=0.7
    ),
    vocabulary_size=4000,
    batch_size=32,
    length=64,
    quiet_start=True,
)
_QUICK = replace(
    _LAPTOP,
    model=replace(_LAPTOP.model, width=48, feed_forward=96, encoder_layers=1),
    training=replace(_LAPTOP.training, steps=120, evaluations=4),
    vocabulary_size=1000,
    batch_size=24,
)
_SHIPPED = replace(
    _LAPTOP,
    model=replace(_LAPTOP.model, feed_forward=384, encoder_layers=4),
    training=replace(_LAPTOP.training, steps=6500, learning_rate=6e-3, evaluations=20),
)


def plateau_recipes() -> dict[str, Recipe]:
    """The variants of the stored experiment: the `laptop` recipe, cut short."""
    hints = {"no hint": (False, False), "near hint": (True, False), "both hints": (True, True)}
    return {name: _LAPTOP.adjusted(steps=700).with_hints(*which) for name, which in hints.items()}


def recipe_for(profile: str) -> Recipe:
    """`paper` is BERT-base, with no hints. `shipped` made the shipped checkpoint."""
    recipes = {"quick": _QUICK, "laptop": _LAPTOP, "paper": _PAPER, "shipped": _SHIPPED}
    return recipes[check_profile(profile, (*PROFILES, "shipped"))]
