"""Lesson 04's pieces: the loss, the training step and the schedule."""

from typing import Any

import torch
from torch import Tensor, nn

from nbutils.course.drawn import Draw
from nbutils.course.pieces import Piece
from nbutils.text import EOS, PAD, SOS, Batch
from nbutils.training.schedules import rate_factor
from nbutils.training.settings import TrainingSettings
from nbutils.training.step import train_step
from nbutils.translation.loss import corpus_loss, translation_loss


class _Scorer(nn.Module):
    """A cheap translator: its logits depend on the source, and on the target so far."""

    def __init__(self, draw: Draw, vocabulary: int) -> None:
        super().__init__()
        self.read, self.write = nn.Parameter(draw.randn(vocabulary, 4)), nn.Parameter(draw.randn(4, vocabulary))
        self.modes: list[tuple[bool, bool]] = []  # at each call: in training, and with gradients

    def forward(self, source: Tensor, target: Tensor) -> Tensor:
        self.modes.append((self.training, torch.is_grad_enabled()))
        return (self.read[source].mean(1, keepdim=True) + self.read[target].cumsum(1)).sin() @ self.write


class _Descent:
    """Plain gradient descent. PyTorch takes seconds to make its first optimizer, which a check cannot spare."""

    def __init__(self, parameters: list[nn.Parameter]) -> None:
        self.param_groups: list[dict[str, Any]] = [{"params": parameters, "lr": 0.5}]
        self.zero_grad = nn.ParameterList(parameters).zero_grad

    @torch.no_grad()
    def step(self) -> None:
        (group,) = self.param_groups
        for parameter in group["params"]:
            if parameter.grad is not None:
                parameter -= group["lr"] * parameter.grad


def _batch(draw: Draw, vocabulary: int, longer: int = 0) -> Batch:
    rows = draw.pick(2, (1, 6), 16) + longer
    words = draw.tokens(rows, draw.pick((2, 3), (2, 9), 20) + longer, vocabulary)
    target = nn.functional.pad(words, (1, 1), value=PAD)
    target[:, 0], target[torch.arange(rows), (words != PAD).sum(1) + 1] = SOS, EOS
    return Batch(draw.tokens(rows, draw.pick(3, (2, 9), 20), vocabulary), target)


def _try_loss(draw: Draw, answer: Any) -> None:
    vocabulary = draw.pick((6, 8), (10, 90), 2000)
    scorer, batch = _Scorer(draw, vocabulary), _batch(draw, vocabulary)
    before = batch.target.clone()

    def model(*ids: Tensor) -> Tensor:  # as when the trainer hides some of the tokens
        return scorer(*ids)

    loss = draw.call(answer, model, batch)
    draw.require(torch.equal(batch.target, before), "It changed the batch, which the next epoch needs as it was.")
    draw.gradients(loss, {"the model's output matrix": scorer.write})
    smoothed = draw.call(answer, model, batch, smoothing=draw.random.choice([0.1, 0.2, 0.3]))
    draw.gradients(smoothed, {"the model's output matrix": scorer.write})


def _try_corpus_loss(draw: Draw, answer: Any) -> None:
    vocabulary = draw.pick((6, 8), (10, 90), 2000)
    model, count = _Scorer(draw, vocabulary), 1 if draw.number == 5 else draw.pick(2, (3, 5))
    draw.call(answer, model, [_batch(draw, vocabulary, longer) for longer in range(count)])
    draw.require(not any(training for training, _ in model.modes), "Turn dropout off first, with `model.eval()`.")
    draw.require(not any(graph for _, graph in model.modes), "Keep `@torch.no_grad()`: measuring needs no gradients.")
    draw.require(not model.training, "Leave the model in eval mode. Each training step turns dropout on again.")


def _try_step(draw: Draw, answer: Any) -> None:
    width = draw.pick(2, (3, 9), 256)
    model = nn.ParameterDict({"weight": draw.randn(width, width), "bias": draw.randn(width), "unused": draw.randn(1)})
    groups = [[model["weight"]], [model["bias"], model["unused"]]] if draw.number % 3 else [[*model.parameters()]]
    optimizers = [_Descent(group) for group in groups]
    clip, modes = 1000.0 if draw.number in (2, 3, 7) else draw.random.choice([0.1, 0.2, 0.5]), []

    def loss_function(model: nn.ParameterDict, batch: dict[str, Tensor]) -> Tensor:
        modes.append(model.training)
        return ((batch["x"] @ model["weight"] / width + model["bias"] - batch["y"]) ** 2).mean()

    for _ in range(2):  # the second step meets the first one's gradients
        batch = {"x": draw.randn(2, width), "y": draw.randn(2, width) + 3}
        draw.call(answer, model.eval(), batch, loss_function, optimizers, clip)
        draw.require(all(modes), "Turn dropout on before you compute the loss: measuring the model turns it off.")
        advice = "Clear the old gradients, backpropagate, clip, and only then let every optimizer take its step."
        draw.see("the model's weights after it", [model.weight, model.bias, model.unused], advice)
        left = model["weight"].grad is not None and model["weight"].grad.any()
        draw.require(left, "Clear the gradients at the start of a step, not at its end: section 6 looks at them.")
    draw.require(len(modes) == 2, "Compute the loss once in a step, and return that one.")


def _try_rate(draw: Draw, answer: Any) -> None:
    steps = draw.pick(10, (20, 200), (1000, 5000))
    # Whole steps, fractions of them, no warm-up, no decay, less than one step, and two slopes that meet below 1.
    small = [(0.4, 0.5), (0.25, 0.35), (0.0, 0.4), (0.3, 0.0), (0.05, 0.05), (0.8, 0.9)]
    warmup, cooldown = (draw.pick((2, 30)) / 100, draw.pick((10, 90)) / 100) if draw.size else small[draw.number]
    settings = TrainingSettings(steps=steps, warmup=warmup, cooldown=cooldown)
    for step in sorted({0, 1, steps - 1, *draw.random.sample(range(steps), 10)}):
        draw.call(answer, step, settings)


PIECES = [
    Piece(
        right=translation_loss,
        difficulty=2,
        minutes=15,
        task="""
            Return the loss $L$ of one batch, as a tensor with no axes, through which gradients can flow.

            Each row of `batch.target` is `<sos>`, the sentence, `<eos>`, and then any padding, whose id is `PAD`. Use
            teacher forcing, with the shift of section 1. `model(source, target)` gives a logit for every token of the
            vocabulary at each position that it reads: `[batch, length, vocabulary]`. Do nothing with `model` but call
            it in that way, since the trainer may hand you a plain function.

            The mean is over all the tokens to predict in the batch, `<eos>` included. Padding counts neither in the
            sum nor in the number of tokens. Use `F.cross_entropy`, and give it `smoothing` as its `label_smoothing`,
            which section 6 explains.
        """,
        hints=[
            "Write `<sos> I bought books <eos>` twice, one above the other, so that each token is over the next one.",
            "`F.cross_entropy` wants one axis of positions. Which two axes must you merge, in the logits and the ids?",
            "Read about its `ignore_index`. After a slice, `view` may refuse; `reshape` and `flatten` do not.",
        ],
        trial=_try_loss,
        slips={
            "Each position must predict the next token: yours predicts the one that it reads.": ("[:, 1:]", "[:, :-1]"),
            "Shift the target: yours reads all of it, and predicts the same.": ("[:, 1:]", "", "[:, :-1]", ""),
            "The shift is backwards: read all but the last token, and predict all but the first.": (
                *("read = batch.target[:, :-1]", "read = batch.target[:, 1:]"),
                *("wanted = batch.target[:, 1:]", "wanted = batch.target[:, :-1]"),
            ),
            "Leave out the positions whose right answer is `PAD`.": ("ignore_index=PAD,", ""),
            "`F.cross_entropy` does the softmax itself: give it the logits.": ("logits.f", "logits.softmax(-1).f"),
            "Return the mean over the real tokens, and not the sum.": ("=PAD,", '=PAD, reduction="sum",'),
            "Divide by the number of real tokens: yours counts the padding too.": (
                *("=PAD,", '=PAD, reduction="none",', "smoothing,\n    )", "smoothing).mean()"),
            ),
            "Hand `smoothing` on, as `label_smoothing`.": ("label_smoothing=smoothing,", ""),
            "Return the tensor itself: `.item()` gives a number with no gradient.": (
                *("smoothing,\n    )", "smoothing).item()"),
            ),
            "`view` cannot follow this slice: use `reshape`.": ("wanted.flatten()", "wanted.view(-1)"),
        },
    ),
    Piece(
        right=corpus_loss,
        difficulty=1,
        minutes=10,
        task="""
            Return the loss for each token over all the `batches`, as a Python `float`. Every token to predict counts
            the same, whichever batch it is in. Those are the target's tokens without `<sos>` and without the padding.
            There is at least one batch, and the batches differ in size.

            Put the model in eval mode first, and leave it so. Use your `translation_loss`, with no smoothing, and keep
            the decorator, which turns the gradients off.
        """,
        hints=[
            "One batch has 2 tokens and a loss of 1. Another has 8 and a loss of 3. Why is the answer not 2?",
            "A batch's mean and its number of tokens give its sum. Count exactly the tokens that the mean was over.",
        ],
        trial=_try_corpus_loss,
        slips={
            "A mean of the batches' means gives a small batch too much weight: weight each by its tokens.": (
                *("int((batch.target[:, 1:] != PAD).sum())", "1"),
            ),
            "Weight a batch by its tokens, and not by its sentences.": (
                *("int((batch.target[:, 1:] != PAD).sum())", "len(batch.target)"),
            ),
            "Do not count `<sos>`, which is never predicted.": ("batch.target[:, 1:]", "batch.target"),
            "Do not count the padding.": ("!= PAD", ">= 0"),
            "Count the target's tokens, and not the source's.": ("batch.target[:, 1:]", "batch.source"),
            "`translation_loss` is already a mean: multiply it by its count before you add it.": (" * count", ""),
            "Divide the total by the number of tokens.": ("total / tokens", "total"),
        },
    ),
    Piece(
        right=train_step,
        difficulty=2,
        minutes=10,
        task="""
            Take one training step, as described above the picture, and return the batch's loss from before the update,
            as a Python `float`.

            - The model may arrive in eval mode, and with the last step's gradients still in it.
            - `loss_function(model, batch)` gives the loss as a tensor. Call it once. Do not look inside `batch`: later
              lessons use this step for other kinds of data.
            - Clip the gradients of all the model's parameters together, as one vector, to a length of at most `clip`.
              A parameter that the loss does not use has no gradient.
            - Each of the `optimizers` holds some of the parameters, and must take one step.
            - Leave the new gradients in the model, since section 6 looks at them.
        """,
        hints=[
            "`backward` adds to each `.grad`, and does not replace it. Look up `zero_grad`.",
            "Clipping changes the gradients in place. When do they exist, and when are they used?",
            "Only the optimizers need a loop. `.item()` takes the number out of a tensor.",
        ],
        trial=_try_step,
        slips={
            "Clear the old gradients first, or `backward` adds to them.": ("model.zero_grad()", "pass"),
            "Clip the gradients after `backward`, and before the optimizers' steps.": (
                *("nn.utils.clip_grad_norm_(model.parameters(), clip)", "pass"),
            ),
            "Clip the length of the gradients, and not each number.": ("clip_grad_norm_", "clip_grad_value_"),
            "Clip all the gradients together, and not each parameter's alone.": (
                "nn.utils.clip_grad_norm_(model.parameters(), clip)",
                "[nn.utils.clip_grad_norm_(each, clip) for each in model.parameters()]",
            ),
            "The limit is the argument `clip`.": ("parameters(), clip)", "parameters(), 1.0)"),
            "Every optimizer must take a step, and not only the first.": ("in optimizers:", "in optimizers[:1]:"),
            "No parameter has moved: call `backward`, and then each optimizer's `step`.": ("optimizer.step()", "pass"),
            "Return a Python number: a tensor would keep its graph in memory.": ("loss.item()", "loss"),
        },
    ),
    Piece(
        right=rate_factor,
        difficulty=1,
        minutes=5,
        task="""
            Return the share of the full rate at `step`, by the formula above, as a Python number. `step` is $n$, from
            0 to $S - 1$, and $S$ is `settings.steps`.

            `settings.warmup` and `settings.cooldown` are shares of the run, from which you get $S_w$ and $S_d$. Do not
            round those, and count each as 1 if it is less. The warm-up and the decay may overlap.
        """,
        hints=[
            "Work the three cases above on paper first. Where do the 40 and the 750 come from?",
            "You need no `if`. `min` chooses among the three lines, and `max` can keep a number from going below 1.",
        ],
        trial=_try_rate,
        slips={
            "Step 0 must learn something too: the warm-up counts `step + 1`.": ("(step + 1)", "step"),
            "The last step must learn something too: the decay counts S − n.": ("steps - step)", "steps - step - 1)"),
            "Between the warm-up and the decay, the share stays at 1.": ("rising, 1.0, falling", "rising, falling"),
            "Do not round the numbers of steps.": (
                "max(1.0, ",
                "max(1, int(",
                "* settings.steps)",
                "* settings.steps))",
            ),
            "`warmup` and `cooldown` are shares: multiply them by `settings.steps`.": (" * settings.steps", ""),
            "A share may be 0: count the warm-up and the decay as at least one step each.": ("max(1.0, ", "("),
            "Where the warm-up and the decay overlap, take the smaller of the two.": (
                *("min(rising, 1.0, falling)", "rising if rising < 1 else min(1.0, falling)"),
            ),
            "Return the share, and not the learning rate itself.": (
                "return min",
                "return settings.learning_rate * min",
            ),
        },
    ),
]
