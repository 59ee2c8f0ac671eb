"""The learning rate over a run."""

import math

from nbutils.training.settings import TrainingSettings


def rate_factor(step: int, settings: TrainingSettings) -> float:
    """The share of the full learning rate to use at a step, counted from 0."""
    # Both are given as shares of the run. With none, one step avoids dividing by 0.
    warmup_steps = max(1.0, settings.warmup * settings.steps)
    decay_steps = max(1.0, settings.cooldown * settings.steps)
    rising = (step + 1) / warmup_steps  # above 1 after the warm-up
    falling = (settings.steps - step) / decay_steps  # above 1 before the decay
    return min(rising, 1.0, falling)


def exponential_decay(step: int, settings: TrainingSettings) -> float:
    """After the warm-up, shrink by the same factor at every step, to a hundredth."""
    warmup_steps = settings.warmup * settings.steps
    rising = (step + 1) / max(1.0, warmup_steps)
    # p is 0 until the warm-up ends, and 1 at the end of the run.
    p = max(0.0, step - warmup_steps) / max(1.0, settings.steps - warmup_steps)
    falling = 0.01**p
    return min(rising, falling)


def cosine_decay(step: int, settings: TrainingSettings) -> float:
    """After the warm-up, follow half a cosine wave down to zero."""
    warmup_steps = settings.warmup * settings.steps
    rising = (step + 1) / max(1.0, warmup_steps)
    p = max(0.0, step - warmup_steps) / max(1.0, settings.steps - warmup_steps)
    falling = (1 + math.cos(math.pi * p)) / 2  # the cosine goes from 1 to -1
    return min(rising, falling)
