"""Scoring text and writing it."""

import torch
import torch.nn.functional as F
from torch import Tensor

from nbutils.charlm.data import to_bytes, to_text
from nbutils.charlm.model import CharModel
from nbutils.errors import CourseError


@torch.no_grad()
def surprise(model: CharModel, text: Tensor, stride: int | None = None) -> Tensor:
    """Minus the log-probability of each byte but the first, in nats: [bytes] -> [bytes - 1].

    The window moves on by `stride` bytes and scores only those: 1 is the paper's way, and the default, a whole
    context, is the cheap way.
    """
    model.eval()
    context, stride = min(model.context, len(text) - 1), model.context if stride is None else stride
    if context < 1 or not 1 <= stride <= model.context:
        raise CourseError(f"Scoring needs two bytes or more, and a stride from 1 to {model.context}.")
    windows = text.to(model.positions.device).unfold(0, context + 1, 1)  # a view: [every start, context + 1]
    starts = torch.tensor([*range(0, len(windows) - 1, stride), len(windows) - 1])
    new = starts.diff(prepend=torch.tensor([-context]))  # how many of each window's bytes are not scored yet
    scored = []
    for rows, counts in zip(starts.split(32), new.split(32), strict=True):
        batch = windows[rows]
        nats = F.cross_entropy(model(batch[:, :-1]).transpose(1, 2), batch[:, 1:], reduction="none").cpu()
        scored.append(nats[torch.arange(context) >= context - counts[:, None]])
    return torch.cat(scored)


@torch.no_grad()
def sample(model: CharModel, prompt: str = "", length: int = 300, temperature: float = 1.0, seed: int = 0) -> str:
    """The prompt, and `length` more bytes. A temperature of 0 always takes the likeliest."""
    if not temperature >= 0:
        raise CourseError(f"The temperature must be 0 or more, not {temperature}.")
    model.eval()
    generator = torch.Generator().manual_seed(seed)
    written = to_bytes(prompt).tolist()
    for _ in range(length):
        window = written[-model.context :] or [ord("\n")]  # with no prompt, start as if on a new line
        logits = model(torch.tensor([window], device=model.positions.device))[0, -1].cpu()
        chances = (logits / max(temperature, 1e-6)).softmax(dim=-1)
        written.append(int(torch.multinomial(chances, 1, generator=generator)))
    return to_text(written)
