"""The learning rate over a run."""

from nbutils.training.settings import TrainingSettings


def rate_factor(step: int, settings: TrainingSettings) -> float:
    """The share of the full learning rate to use at a step, counted from 0."""
    rising = (step + 1) / max(1.0, settings.warmup * settings.steps)
    falling = (settings.steps - step) / max(1.0, settings.cooldown * settings.steps)
    return min(rising, 1.0, falling)
