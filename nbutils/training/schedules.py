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
    """After the warm-up, the rate shrinks by the same factor at every step, to a
    hundredth at the end."""
    rise = settings.warmup * settings.steps
    progress = max(0.0, step - rise) / max(1.0, settings.steps - rise)
    return min((step + 1) / max(1.0, rise), 0.01**progress)


def cosine_decay(step: int, settings: TrainingSettings) -> float:
    """After the warm-up, the rate follows half a cosine wave down to zero."""
    rise = settings.warmup * settings.steps
    progress = max(0.0, step - rise) / max(1.0, settings.steps - rise)
    return min((step + 1) / max(1.0, rise), (1 + math.cos(math.pi * progress)) / 2)
