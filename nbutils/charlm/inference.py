"""Writing text."""

import torch

from nbutils.charlm.data import to_bytes, to_text
from nbutils.charlm.model import CharModel
from nbutils.errors import CourseError


@torch.no_grad()
def sample(
    model: CharModel,
    prompt: str = "",
    length: int = 300,
    temperature: float = 1.0,
    seed: int = 0,
) -> str:
    """The prompt, and `length` more bytes.

    A temperature of 0 always takes the likeliest.
    """
    if not temperature >= 0:
        raise CourseError(f"The temperature must be 0 or more, not {temperature}.")
    model.eval()
    generator = torch.Generator().manual_seed(seed)
    written = to_bytes(prompt).tolist()
    for _ in range(length):
        # With no prompt, start as if on a new line.
        window = written[-model.context :] or [ord("\n")]
        read = torch.tensor([window], device=model.positions.device)
        logits = model(read)[0, -1].cpu()  # [256]: only the last position is needed
        probabilities = (logits / max(temperature, 1e-6)).softmax(dim=-1)
        written.append(int(torch.multinomial(probabilities, 1, generator=generator)))
    return to_text(written)
