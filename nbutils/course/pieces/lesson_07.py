"""Lesson 07's pieces: two schedules, and two measurements of a model."""

from typing import Any

import torch
from torch import Tensor, nn

from nbutils.course.drawn import Draw
from nbutils.course.pieces import Piece
from nbutils.course.pieces.lesson_06 import VOCABULARY, drawn_model
from nbutils.lab.probes import gradient_by_layer, source_gain
from nbutils.text import Batch
from nbutils.training import TrainingSettings
from nbutils.training.schedules import cosine_decay, exponential_decay

_SCHEDULE_SLIPS = {
    "Steps count from 0, and the first must not have a rate of 0: use step + 1.": (
        "(step + 1) / max(1.0, warmup_steps)",
        "step / warmup_steps if step < warmup_steps else 1",
    ),
    "`settings.warmup` is a share of the steps, not a number of them.": (".warmup * settings.steps", ".warmup"),
    "p starts from 0 at the end of the warm-up, not at the start of the run.": (
        *("return min(rising, falling)", "return min(rising, 1) if step < warmup_steps else falling"),
        *("step - warmup_steps) /", "step) /", "settings.steps - warmup_steps", "settings.steps"),
    ),
    "p must reach 1 at the end: divide by the steps that are left after the warm-up.": (
        *("settings.steps - warmup_steps", "settings.steps"),
    ),
    "The warm-up is missing.": ("min(rising, falling)", "falling"),
    "Do not round the length of the warm-up.": (
        "settings.warmup * settings.steps",
        "int(settings.warmup * settings.steps)",
    ),
}


class _Mixer(nn.Module):
    """As much of a translator as a loss needs: logits that depend on both sentences."""

    def __init__(self) -> None:
        super().__init__()
        self.source, self.target = (nn.Embedding(VOCABULARY, VOCABULARY) for _ in range(2))

    def forward(self, source: Tensor, target: Tensor) -> Tensor:
        return 5 * (self.source(source[:, :2]).sum(dim=1, keepdim=True) + self.target(target))


def _try_schedule(draw: Draw, answer: Any) -> None:
    steps = draw.pick(10, (12, 200), (400, 5000))
    warmup = [0.2, 0.0, 0.25, 0.5, 0.05][draw.number] if draw.number < 5 else draw.random.randint(1, 60) / 100
    settings, turn = TrainingSettings(steps=steps, warmup=warmup), int(warmup * steps)
    for step in sorted({0, max(0, turn - 1), turn, turn + 1, *draw.random.sample(range(steps), 4), steps - 1, steps}):
        with draw.watching(f"{answer.__name__}({step}, TrainingSettings(steps={steps}, warmup={warmup}))"):
            factor = answer(step, settings)
        draw.see("the result", factor)


def _batch(draw: Draw, rows: int) -> Batch:
    return Batch(*(draw.tokens(rows, draw.pick((3, 4), (3, 8), 14), VOCABULARY) for _ in range(2)))


def _try_gradients(draw: Draw, answer: Any) -> None:
    layers = {0: (1, 2), 1: (2, 1), 9: (3, 3)}.get(draw.number, (1, 1))
    model = drawn_model(draw, *layers, norm=["post", "pre"][draw.number % 2])
    before = [weight.detach().clone() for weight in model.parameters()]
    for weight in model.parameters() if draw.number % 2 else []:
        weight.grad = torch.ones_like(weight)  # as a training step leaves some
    norms = draw.call(answer, model.train(draw.number > 1), _batch(draw, draw.pick(2, (1, 5), 8)))
    draw.require(isinstance(norms, list), "Return a list.")
    draw.require(all(map(torch.equal, before, model.parameters())), "Only measure: leave the weights as they were.")


def _try_gain(draw: Draw, answer: Any) -> None:
    rows = {0: [3], 1: [3, 2], 2: [4, 1], 9: [16, 16, 5]}.get(draw.number, [draw.pick(3, (2, 7))])
    draw.call(answer, draw.load(_Mixer()), [_batch(draw, count) for count in rows])


PIECES = [
    Piece(
        right=exponential_decay,
        difficulty=1,
        minutes=10,
        task=r"""
            Return the factor for the learning rate at `step`, as a Python number. The run has $S$ = `settings.steps`
            steps, and `step` goes from 0 to $S$. The warm-up takes $W$ = `settings.warmup` × $S$ of them. Do not round
            $W$. It may be 0, and is at most $S - 1$.

            - While `step` is below $W$, the factor is (`step` + 1) / $W$, but never more than 1.
            - From then on it is $0.01^{\,p}$, where $p$ rises in a straight line, from 0 at step $W$ to 1 at step $S$.
        """,
        hints=[
            "Take 10 steps and a warm-up of 0.2. Write down the factors of steps 0 and 1, and $p$ at 2, 6 and 10.",
            "$p$ is a share: how many steps have passed since the warm-up, out of how many?",
        ],
        trial=_try_schedule,
        slips=_SCHEDULE_SLIPS | {"Raise 0.01 to the power p, not p to the power 0.01.": ("0.01**p", "p**0.01")},
    ),
    Piece(
        right=cosine_decay,
        difficulty=1,
        minutes=5,
        task=r"""
            The warm-up and $p$ are those of `exponential_decay`. After the warm-up, the factor is
            $\tfrac12\,(1 + \cos \pi p)$. Return a Python number; the module `math` has what you need.
        """,
        hints=["Check your formula at $p$ = 0, 0.5 and 1. It should give 1, 0.5 and 0."],
        trial=_try_schedule,
        slips=_SCHEDULE_SLIPS
        | {
            "The angle is π × p, so that the cosine ends at −1.": ("math.pi * p", "p"),
            "The cosine goes from 1 to −1. Add 1, and halve the sum.": (
                "(1 + math.cos(math.pi * p)) / 2",
                "math.cos(math.pi * p)",
            ),
        },
    ),
    Piece(
        right=gradient_by_layer,
        difficulty=2,
        minutes=15,
        task="""
            Find the gradient of `translation_loss(model, batch)`, with dropout off. Return a list of Python numbers:
            the gradient norm of each of `model.encoder.layers`, and then of each of `model.decoder.layers`. A layer's
            norm is the length of one vector that holds the gradients of all its `parameters()`.

            The model may come straight from a training step: in training mode, and with that step's gradients still
            on its weights. They must not count. Do not clip, and do not change any weight. You may leave the model in
            evaluation mode.
        """,
        hints=[
            "Begin as a training step does, and stop before the update. Does `backward` replace `.grad`, or add to it?",
            "A layer has many tensors. If one has the norm 3 and another 4, what is the norm of both together?",
        ],
        trial=_try_gradients,
        slips={
            "Turn dropout off first, with `model.eval()`.": ("model.eval()", "pass"),
            "`backward` adds to the gradients that are there already. Clear them first.": ("model.zero_grad()", "pass"),
            "Norms do not add up. Add the squares of all the entries, and take one root.": (
                *("torch.nn.utils.get_total_norm(gradients)", "sum(g.norm() for g in gradients)"),
            ),
            "Take the square root of the sum of the squares.": ("norm.item()", "norm.item() ** 2"),
            "Measure each weight's gradient, not the weight itself.": ("[w.grad for", "[w for"),
            "The encoder's layers come first.": (
                *("*model.encoder.layers, *model.decoder.layers", "*model.decoder.layers, *model.encoder.layers"),
            ),
            "Each norm must be a Python number, not a tensor: use `.item()`.": ("norm.item()", "norm"),
        },
    ),
    Piece(
        right=source_gain,
        difficulty=1,
        minutes=10,
        task="""
            Return, as a Python number, how much higher the loss is with mismatched sources than with the right ones.
            Measure each of the two with `corpus_loss(model, batches)`, which is the loss for each token over a whole
            list of batches.

            To mismatch a `Batch(source, target)`, move every row of its source down by one, and the last row to the
            top. The targets stay where they are. Leave `batches` as it was.
        """,
        hints=[
            "Make a second list of batches. For the source rows A, B, C, what order do you want?",
            "Look up `Tensor.roll`, and see what it does if you name no axis. Two slices would do as well.",
        ],
        trial=_try_gain,
        slips={
            "Move whole rows, along axis 0. With no axis, `roll` moves single tokens.": (", dims=0", ""),
            "Move the rows, not the tokens within each row.": ("dims=0", "dims=1"),
            "Move the rows down, not up: the last row goes to the top.": ("roll(1", "roll(-1"),
            "Only the sources move. If the targets move too, the pairs still match.": (
                *("batch.target)", "batch.target.roll(1, dims=0))"),
            ),
            "Subtract the loss with the right sources.": (" - corpus_loss(model, batches)", ""),
            "The gain is the mismatched loss minus the usual one.": (
                "return corpus",
                "return -corpus",
                ") - c",
                ") + c",
            ),
        },
    ),
]
