"""Lesson 09's pieces: the auxiliary losses, the temperature and the mask for UTF-8."""

import math
from itertools import groupby
from typing import Any

import torch
from torch import Tensor

from nbutils.charlm.inference import allowed_bytes, temperature_softmax
from nbutils.charlm.loss import Auxiliary, char_loss, contributing_layers, prediction_loss
from nbutils.charlm.model import CharModel
from nbutils.course.drawn import Draw
from nbutils.course.pieces import Piece
from nbutils.transformer import TransformerSettings


def _try_prediction(draw: Draw, answer: Any) -> None:
    batch, length = draw.pick(2, (1, 4), 8), draw.pick((2, 3), (1, 9), 64)
    logits, window = draw.randn(batch, length, 256), draw.integers(0, 255, batch, length + 2)
    window[0, -2] = 0  # an ordinary byte, and not padding
    for ahead, every_position in ((1, True), (2, True), (1, False), (2, False)):
        draw.call(answer, logits, window, ahead, every_position, gradients=draw.number == ahead)


def _try_layers(draw: Draw, answer: Any) -> None:
    depth = draw.pick((3, 6), (7, 12), 64)
    for progress in (0.0, (draw.random.randrange(1, depth - 1) + 0.5) / (2 * depth), draw.random.uniform(0.5, 1)):
        draw.call(answer, depth, progress)
    draw.call(answer, 4, draw.random.randint(1, 4) / 8)  # exactly at a cut-off, in numbers that floats hold exactly
    draw.call(answer, 1, draw.random.random())


class _OwnLogits(CharModel):
    """As in the lesson's worked case, only `predict` gives the right logits."""

    def predict(self, state: Tensor, layer: int, ahead: int = 1) -> Tensor:
        return 2 * super().predict(state, layer, ahead)


def _try_loss(draw: Draw, answer: Any) -> None:
    depth, length = draw.pick((2, 3), (1, 3), 4), draw.pick((2, 3), (4, 9), 64)
    settings = TransformerSettings(width=8, heads=2, feed_forward=8, encoder_layers=depth, max_length=length + 2)
    draw.load(model := _OwnLogits(settings))
    window = draw.integers(0, 255, draw.pick(2, (1, 4)), length + 2)
    loss = draw.call(answer, model, window, 0.0, Auxiliary())
    draw.gradients(loss, {"the position tables": model.positions})
    draw.call(answer, model, window, 1.5 / (2 * depth), Auxiliary())  # layer 1 has stopped
    off = [1, 2, 4, 3, 5, 6, 7, 1, 2, 4][draw.number]  # a bit for each switch
    draw.call(answer, model, window, 0.0, Auxiliary(not off & 1, not off & 2, not off & 4))


def _try_temperature(draw: Draw, answer: Any) -> None:
    count = draw.pick((3, 5), (6, 30), 256)
    logits = draw.distinct(*[(), (), (2,)][draw.number % 3], count)
    allowed = draw.integers(0, 1, count).bool()
    best = int(logits.view(-1, count)[0].argmax())
    allowed[best], allowed[best - 1], allowed[best - 2] = False, True, True
    cold, hot = draw.random.randint(3, 8) / 10, draw.random.randint(12, 30) / 10
    for temperature in (cold, hot, 0):
        draw.call(answer, logits, temperature)
    for temperature in (cold, 0, math.inf):
        draw.call(answer, logits, temperature, allowed)


def _try_bytes(draw: Draw, answer: Any) -> None:
    tail, lead = draw.random.randint(0x80, 0xBF), draw.random.randint(0xC3, 0xF3)
    ordinary = [[lead], [0xE0, tail | 0x20], [0xED, tail & 0x9F], [0xEE, 0xBF], [0xF4, tail & 0x8F, 0xBF]]
    for begun in [[], [0xE4], [0xC2], [0xE0], [0xED], [0xF0], [0xF4], [0xEF, 0xBF], *ordinary, [0xEF], [0xEF, 0xBC]]:
        mask = draw.call(answer, begun, see=False)
        is_mask = isinstance(mask, Tensor) and mask.dtype == torch.bool and mask.shape == (256,)
        draw.require(is_mask, "Return a tensor of `torch.bool`, with one entry for each of the 256 bytes.")
        runs = [list(run) for allowed, run in groupby(range(256), mask.tolist().__getitem__) if allowed]
        draw.see("what it allows", ", ".join(f"{run[0]:02X} to {run[-1]:02X}" for run in runs))


PIECES = [
    Piece(
        right=prediction_loss,
        difficulty=2,
        minutes=10,
        task=r"""
            Return $\mathrm{CE}_{l,k}$ in nats, as a tensor of one number with no axes. `logits` is
            `[batch, length, 256]`, from a classifier. `window` is `[batch, length + 2]`, and the model read its first
            `length` bytes. The target of position $t$ is the byte at position $t$ + `ahead`, where `ahead` is 1 or 2.

            With `every_position`, take the mean over all the rows and all the positions. Without it, only the last of
            the `length` positions counts, and the mean is over the rows. Every byte counts: there is no padding.
            You may use `F.cross_entropy`.
        """,
        hints=[
            'Write "to be," with the four bytes that are read under it. Which four are the targets for each `ahead`?',
            "The targets are one slice of `window`, as long as the logits. Cut it before you pick the last position.",
            "`F.cross_entropy` takes logits as `[positions, 256]`, and targets as `[positions]`.",
        ],
        trial=_try_prediction,
        slips={
            "The targets must move with `ahead`.": ("ahead : ahead + length", "1 : 1 + length"),
            "Your targets are one place too early: with `ahead` = 1, they start at the window's second byte.": (
                *("ahead : ahead + length", "ahead - 1 : ahead - 1 + length"),
            ),
            "Without `every_position`, only the last position counts.": ("not every_position", "False"),
            "The last position's target is the window's last byte only when `ahead` is 2.": (
                *("targets[:, -1:]", "window[:, -1:]"),
            ),
            "Take the mean, not the sum.": ("targets.flatten())", 'targets.flatten(), reduction="sum")'),
            "`F.cross_entropy` does the softmax itself.": ("logits.flatten(0, 1)", "logits.flatten(0, 1).softmax(-1)"),
            "Byte 0 is not padding here: ignore nothing.": ("targets.flatten())", "targets.flatten(), ignore_index=0)"),
        },
    ),
    Piece(
        right=contributing_layers,
        difficulty=1,
        minutes=5,
        task="""
            Return the list of the layers whose $w_l$ is 1, lowest first. Layers are counted from 1 to `depth`, and
            `progress` runs from 0 to 1. A lower layer counts while `progress` is less than `layer / (2 * depth)`, and
            no longer once it is equal. The last layer always counts, even if it is the only one.
        """,
        hints=["Work it by hand for a depth of 4, at a progress of 0, 0.125 and 0.9. Which layer is in all three?"],
        trial=_try_layers,
        slips={
            "Layer l stops at l / 2n, not at l / n.": ("layer / (2 * depth)", "layer / depth"),
            "A layer has stopped once the progress equals its cut-off.": ("progress <", "progress <="),
            "A layer counts before its cut-off, not after it.": ("progress <", "progress >="),
            "The last layer never stops.": ("[*layers, depth]", "layers + [depth] * (progress < 0.5)"),
            "Count the layers from 1, not from 0.": ("[*layers, depth]", "[n - 1 for n in [*layers, depth]]"),
            "The last layer is listed twice.": ("range(1, depth)", "range(1, depth + 1)"),
        },
    ),
    Piece(
        right=char_loss,
        difficulty=2,
        minutes=15,
        task="""
            Return the whole loss $L$, as a tensor of one number with no axes. `window` is `[batch, length + 2]`, and
            the model reads all but its last two bytes, whatever the switches say.

            `model.states(bytes)` gives a list of every layer's output, lowest first. Get all logits from
            `model.predict(state, layer, ahead)`, which counts layers from 1, and each cross-entropy from
            `prediction_loss`. The terms are added up, not averaged. The switches of `auxiliary` are:

            - `positions`: if it is off, every term uses only the last position.
            - `layers`: if it is on, the layers are those of `contributing_layers`; if it is off, only the last.
            - `targets`: if it is on, each layer adds its after-next term, with a weight of 0.5.
        """,
        hints=[
            "Run the model once. Then settle two things: which layers count, and which values of `ahead`.",
            "The sum in the equation is a loop over the layers, with one or two terms for each.",
            "Layer 1's output is at index 0 of the list. Keep every term a tensor, so that gradients can flow.",
        ],
        trial=_try_loss,
        slips={
            "The byte after next has a weight of 0.5.": ("2: 0.5", "2: 1.0"),
            "Add the terms up; do not average them.": (".sum()", ".mean()"),
            "Add up the layers; do not average them.": (".sum()", ".sum() / len(layers)"),
            "Each layer predicts from its own output, not from the last layer's.": ("states[layer - 1]", "states[-1]"),
            "Each value of `ahead` has a classifier of its own: hand it to `predict`.": (
                *("(state, layer, ahead)", "(state, layer)"),
            ),
            "Hand `ahead` on to `prediction_loss`, or both targets are the next byte.": (
                "window, ahead,",
                "window, 1,",
            ),
            "Lower layers stop as training goes on: use `progress`.": ("(depth, progress)", "(depth, 0.0)"),
            "Hand `auxiliary.positions` on to `prediction_loss`.": ("auxiliary.positions", "True"),
            "With `auxiliary.layers` off, only the last layer counts.": ("if auxiliary.layers", "if True"),
            "With `auxiliary.targets` off, only the next byte counts.": ("if auxiliary.targets", "if True"),
        },
    ),
    Piece(
        right=temperature_softmax,
        difficulty=2,
        minutes=10,
        task=r"""
            Return the probabilities $p$, with the shape of `logits`, taking the softmax over the last axis. The
            temperature may be anything from 0 to `math.inf`. At 0 the likeliest entry gets all the probability; you
            may treat any temperature below $10^{-6}$ as $10^{-6}$.

            `allowed` is `None`, or booleans that broadcast against `logits`, of which at least one is `True`. Where
            it is `False` the probability is exactly 0, at every temperature, and the others still add up to 1.
            Section 7 uses this. Leave `logits` itself unchanged.
        """,
        hints=[
            "Check the first case against the table above. What does a division by 0 give?",
            "Which logit has a probability of 0 after the softmax? Lesson 02 hid keys in the same way.",
            "The order of the two steps matters. What is −∞ divided by ∞?",
        ],
        trial=_try_temperature,
        slips={
            "Divide the logits by the temperature; do not multiply.": ("logits / max", "logits * max"),
            "A temperature of 0 divides by zero: put a floor under it.": ("max(temperature, 1e-6)", "temperature"),
            "Take the softmax over the last axis.": ("dim=-1", "dim=0"),
            "True means allowed: you forbid the allowed entries.": ("~allowed", "allowed"),
            "A logit of 0 still gets some probability, since e⁰ = 1.": ("-torch.inf", "0.0"),
            "It is right without a mask. Now give 0 to the entries that `allowed` marks False.": (
                *("allowed is not None", "False"),
            ),
            "Mask before the softmax, not after it: what is left must still add up to 1.": (
                *("scaled = scaled.masked_fill(~allowed, -torch.inf)", "return scaled.softmax(dim=-1) * allowed"),
            ),
            "Divide first, and mask afterwards: −∞ divided by ∞ is NaN.": (
                "scaled.masked_fill(~allowed, -torch.inf)",
                "logits.masked_fill(~allowed, -torch.inf) / max(temperature, 1e-6)",
            ),
        },
    ),
    Piece(
        right=allowed_bytes,
        difficulty=2,
        minutes=15,
        task="""
            `begun` is a list of the bytes of an unfinished character, as `unfinished` gives it, and is empty between
            characters. Return a `[256]` tensor of `torch.bool` that is `True` at the bytes that may come next, by the
            table above. Each range there includes both its ends. A row applies only when it is the whole of `begun`:
            after E0 A0, for example, any continuation byte may come.
        """,
        hints=[
            "Start with every byte forbidden, and allow ranges. Python reads `0xBF` as a number.",
            "Write the first row and the last, which are the main rule. Then add the exceptions.",
            "A slice leaves out its end. Five of the rows differ only in their two ends, so they fit in a dict.",
        ],
        trial=_try_bytes,
        slips={
            "A slice leaves out its end, and the table's ranges include theirs.": (" + 1]", "]"),
            "The last continuation byte of each range is missing: a slice leaves out its end.": ("high + 1", "high"),
            "Allow the tab and the new line.": ('allowed[[ord("\\t"), ord("\\n")]] = True', "pass"),
            "Between characters, 7F is a control character too.": ("0x7E + 1", "0x7F + 1"),
            "C0 and C1 could only begin an overlong form.": ("0xC2 : 0xF4", "0xC0 : 0xF4"),
            "After some lead bytes, the range of the second byte is narrower.": ("tuple(begun)", "()"),
            "The narrower ranges are for a character's second byte only.": ("tuple(begun)", "tuple(begun[:1])"),
            "After EF BF, forbid BD: it would spell the replacement character.": ("begun == [0xEF, 0xBF]", "False"),
        },
    ),
]
