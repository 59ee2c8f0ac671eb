"""Writing text, in whole characters."""

import torch
from torch import Tensor

from nbutils.charlm.data import to_bytes, to_text
from nbutils.charlm.model import CharModel
from nbutils.errors import CourseError


def temperature_softmax(
    logits: Tensor, temperature: float, allowed: Tensor | None = None
) -> Tensor:
    """Probabilities over the last axis: 0 wherever `allowed` is False."""
    # We cannot divide by 0, and a tiny temperature has the same effect.
    scaled = logits / max(temperature, 1e-6)
    if allowed is not None:
        # Before the softmax, so that what is left still adds up to 1.
        scaled = scaled.masked_fill(~allowed, -torch.inf)
    return scaled.softmax(dim=-1)


def unfinished(written: list[int]) -> list[int]:
    """The bytes so far of a last character that lacks some; otherwise []."""
    for count in range(1, len(written) + 1):
        byte = written[-count]
        if 0x80 <= byte <= 0xBF:
            continue  # a continuation byte: the character began further back
        size = 1 if byte < 0x80 else 2 if byte < 0xE0 else 3 if byte < 0xF0 else 4
        return written[-count:] if count < size else []
    return []


def allowed_bytes(begun: list[int]) -> Tensor:
    """[256]: True for the bytes that may follow `begun`, an unfinished character."""
    allowed = torch.zeros(256, dtype=torch.bool)
    if not begun:
        allowed[[ord("\t"), ord("\n")]] = True  # and no other control character
        allowed[0x20 : 0x7E + 1] = True  # a whole character in one byte
        allowed[0xC2 : 0xF4 + 1] = True  # the lead byte of a longer one
        return allowed
    narrower: dict[tuple[int, ...], tuple[int, int]] = {
        (0xC2,): (0xA0, 0xBF),  # lower: control characters
        (0xE0,): (0xA0, 0xBF),  # lower: overlong, since two bytes would do
        (0xED,): (0x80, 0x9F),  # higher: surrogates
        (0xF0,): (0x90, 0xBF),  # lower: overlong, since three bytes would do
        (0xF4,): (0x80, 0x8F),  # higher: past the last code point
    }
    # Otherwise any continuation byte will do.
    low, high = narrower.get(tuple(begun), (0x80, 0xBF))
    allowed[low : high + 1] = True
    if begun == [0xEF, 0xBF]:
        allowed[0xBD] = False  # it would spell the sign for a broken character
    return allowed


@torch.no_grad()
def sample(
    model: CharModel,
    prompt: str = "",
    length: int = 300,
    temperature: float = 1.0,
    seed: int = 0,
) -> str:
    """The prompt, `length` more bytes, and any that the last character still needs.

    A temperature of 0 always takes the likeliest.
    """
    if not temperature >= 0:
        raise CourseError(f"The temperature must be 0 or more, not {temperature}.")
    model.eval()
    generator = torch.Generator().manual_seed(seed)
    written = to_bytes(prompt).tolist()
    end = len(written) + length
    while len(written) < end or unfinished(written):
        # With no prompt, start as if on a new line.
        window = written[-model.context :] or [ord("\n")]
        read = torch.tensor([window], device=model.positions.device)  # [1, length]
        logits = model(read)[0, -1].cpu()  # [256]: only the last position is needed
        allowed = allowed_bytes(unfinished(written))  # [256]
        p = temperature_softmax(logits, temperature, allowed)
        written.append(int(torch.multinomial(p, 1, generator=generator)))
    return to_text(written)
