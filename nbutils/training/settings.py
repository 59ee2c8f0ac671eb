"""How a model is trained."""

from dataclasses import dataclass, replace
from typing import Literal, Self


@dataclass(frozen=True, kw_only=True)
class TrainingSettings:
    """The defaults are the textbook recipe's."""

    steps: int
    # "muon": Muon for the layers' matrices, AdamW for the rest. "momentum": SGD with a momentum of 0.99.
    optimizer: Literal["adam", "muon", "momentum"] = "adam"
    learning_rate: float = 5e-4
    weight_decay: float = 0.0
    warmup: float = 0.0  # the share of the steps over which the rate rises
    cooldown: float = 0.0  # the share of the steps over which it falls to zero
    clip: float = 1.0
    evaluations: int = 10  # how often in the run the dev loss is measured and progress is saved
    mixed_precision: bool = False  # bfloat16, where the hardware has it

    def adjusted(self, steps: int | None = None, learning_rate: float | None = None) -> Self:
        """None leaves either as it is."""
        return replace(self, steps=steps or self.steps, learning_rate=learning_rate or self.learning_rate)


@dataclass(frozen=True, kw_only=True)
class PassLimitedRecipe:
    """What the recipes for running text share."""

    training: TrainingSettings
    max_passes: int  # ends a run before `training.steps` on a small corpus

    def adjusted(self, steps: int | None = None, learning_rate: float | None = None) -> Self:
        """A copy that trains for exactly `steps`, or at another rate; None leaves either as it is."""
        return replace(self, training=self.training.adjusted(steps, learning_rate), max_passes=steps or self.max_passes)
