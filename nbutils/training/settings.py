"""How a model is trained."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True, kw_only=True)
class TrainingSettings:
    """The defaults are the textbook recipe's."""

    steps: int
    optimizer: Literal["adam", "muon"] = "adam"  # "muon": Muon for the layers' matrices, AdamW for the rest
    learning_rate: float = 5e-4
    weight_decay: float = 0.0
    warmup: float = 0.0  # the share of the steps over which the rate rises
    cooldown: float = 0.0  # the share of the steps over which it falls to zero
    clip: float = 1.0
    evaluations: int = 10  # how often in the run the dev loss is measured and progress is saved
    mixed_precision: bool = False  # bfloat16, where the hardware has it
