"""Writing, with a key-value cache."""

from collections.abc import Callable

import torch

from nbutils.errors import CourseError
from nbutils.llama.model import Llama


@torch.inference_mode()  # like no_grad, and a little faster
def generate(
    model: Llama, prompt: list[int], count: int, choose: Callable = torch.argmax
) -> list[int]:
    """The next `count` tokens. `choose` picks each from logits, [vocabulary]."""
    if not prompt:
        raise CourseError("The prompt is empty: give at least one token.")
    caches: list[dict] = [{} for _ in model.layers]
    unread, start = prompt, 0  # the first pass reads the whole prompt
    written = []
    for _ in range(count):
        ids = torch.tensor([unread], device=model.tokens.weight.device)
        states = model.states(ids, caches, start)  # [1, unread, d_model]
        logits = model.logits(states[0, -1])  # only the last position predicts on
        written.append(int(choose(logits)))
        start += len(unread)  # so many tokens are now in the caches
        unread = written[-1:]  # and each later pass reads one
    return written
