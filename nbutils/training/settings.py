"""How a model is trained, and what every system's recipe is built on."""

from dataclasses import dataclass
from typing import Annotated, ClassVar, Literal, Self

from pydantic import Field

from nbutils.settings import Amount, Count, Settings, Share


class _Adjustable(Settings):
    LENGTHS: ClassVar[tuple[str, ...]] = ("steps",)  # and after it, any setting that limits the passes over the data

    def adjusted(self, steps: int | None = None, learning_rate: float | None = None) -> Self:
        """A copy that trains for exactly `steps`, or at another rate; None or 0 leaves either as it is."""
        changes = {**dict.fromkeys(self.LENGTHS, steps), "learning_rate": learning_rate}
        return self.but(**{name: value for name, value in changes.items() if value})


@dataclass(frozen=True, kw_only=True)
class TrainingSettings(_Adjustable):
    """The defaults are the textbook recipe's."""

    steps: Count
    # "muon": Muon for the hidden matrices, AdamW for the rest. "momentum": SGD with a momentum of 0.99.
    optimizer: Literal["adam", "muon", "momentum"] = "adam"
    learning_rate: Amount = 5e-4
    weight_decay: Amount = 0.0
    warmup: Share = 0.0  # the share of the steps over which the rate rises
    cooldown: Share = 0.0  # the share of the steps over which it falls to zero
    clip: Annotated[float, Field(gt=0)] = 1.0
    evaluations: Count = 10  # how often in the run the dev loss is measured and progress is saved
    mixed_precision: bool = False  # bfloat16, where the hardware has it


@dataclass(frozen=True, kw_only=True)
class BaseRecipe(_Adjustable):
    """Everything that decides how a model is made. A system adds fields of its own."""

    model: Settings
    training: TrainingSettings

    def planned(self, steps_per_pass: int) -> TrainingSettings:
        """The training settings for a corpus of this size."""
        limits = [getattr(self, name) * steps_per_pass for name in self.LENGTHS[1:]]
        return self.training.but(steps=min([self.training.steps, *limits]))


@dataclass(frozen=True, kw_only=True)
class PassLimitedRecipe(BaseRecipe):
    LENGTHS = ("steps", "max_passes")
    max_passes: Count  # ends a run before `training.steps` on a small corpus
