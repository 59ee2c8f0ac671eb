"""Lesson 03's cases: worked by hand, and drawn."""

from typing import Any

import torch
from torch import Tensor, tensor

from nbutils.course.drawn import Check, Draw
from nbutils.course.exercise_cases import Case

CASES = {
    "rms_norm": [
        Case(
            (tensor([[3.0, 4.0], [1.0, 1.0]]),),
            [[0.8485, 1.1314], [1, 1]],
            {
                "Take the mean of the squares, not their sum.": [[0.6, 0.8], [0.7071, 0.7071]],
                "Normalise each vector alone, along the last axis.": [[1.1547, 1.5396], [0.3849, 0.3849]],
            },
        ),
        Case((tensor([[[-2.0, 2.0]]]),), [[[-1, 1]]]),
        Case((tensor([[6.0, 0, 0, 0]]),), [[2, 0, 0, 0]]),
    ],
    "count_encoder_layer": [
        Case((4, 8), 172, {"Add the two LayerNorms.": 156, "Every Linear has a bias too.": 144}),
        Case((256, 512), 527_104),
        Case((2, 3), 49),
    ],
    "sentence_vector": [
        Case(
            (tensor([[[2.0], [4.0], [9.0]]]), tensor([[7, 8, 0]])),
            [[3]],
            {"Leave the padding out.": [[5]], "Divide by the number of real tokens, not by the length.": [[2]]},
        ),
        Case(
            (tensor([[[1.0, 2.0], [5.0, 5.0]], [[1.0, 0.0], [3.0, 2.0]]]), tensor([[4, 0], [4, 5]])), [[1, 2], [2, 1]]
        ),
        Case((tensor([[[1.0], [2], [6]]]), tensor([[4, 5, 6]])), [[3]]),
    ],
    "gated_feed_forward": [
        Case(
            (tensor([[1.0, 2]]), tensor([[1.0, -1], [0, 0]]), tensor([[0.0, 1], [1, 1]]), tensor([[1.0, 2], [3, 4]])),
            [[2, 4]],
            {"Multiply the projections; do not add them.": [[12, 18]], "The ReLU goes on the gate.": [[-7, -8]]},
        ),
        Case(
            (tensor([[1.0]]), tensor([[2.0]]), tensor([[-3.0]]), tensor([[1.0]])),
            [[-6]],
            {"Only the gate goes through the ReLU.": [[0]]},
        ),
        Case((tensor([[[1.0], [2]]]), tensor([[1.0, 1]]), tensor([[1.0, 2]]), tensor([[1.0], [1]])), [[[3], [12]]]),
    ],
}


def _over_root_mean_square(x: Tensor) -> Tensor:
    return x / x.norm(dim=-1, keepdim=True) * x.size(-1) ** 0.5


def _try_norm(draw: Draw, answer: Any) -> None:
    leading = [(draw.pick((2, 3)),), (2, 3), (2, 2)][draw.size]
    draw.call(answer, 10 * draw.randn(*leading, draw.pick((2, 4), (3, 8), 256)))  # so large that no epsilon matters


def _layer_size(width: int, feed_forward: int) -> int:
    linears = [(width, width)] * 4 + [(width, feed_forward), (feed_forward, width)]
    return sum((inputs + 1) * outputs for inputs, outputs in linears) + 4 * width


def _try_count(draw: Draw, answer: Any) -> None:
    draw.call(answer, 8 * draw.pick((1, 3), (4, 32), 64), draw.pick((5, 50), (64, 1024), 2048))


def _mean_of_real(memory: Tensor, tokens: Tensor) -> Tensor:
    return torch.stack([vectors[ids != 0].mean(dim=0) for vectors, ids in zip(memory, tokens, strict=True)])


def _try_pooling(draw: Draw, answer: Any) -> None:
    tokens = draw.tokens(draw.pick(2, (3, 6), 4), draw.pick((2, 3), (4, 9), 30), 50)
    tokens[:, 0] = 2  # <sos> is a real token
    draw.call(answer, draw.randn(*tokens.shape, draw.pick((2, 3), (4, 8), 256)), tokens)


def _gated_by_sums(x: Tensor, gate: Tensor, up: Tensor, down: Tensor) -> Tensor:
    opened, widened = (torch.einsum("...i,ij->...j", x, matrix) for matrix in (gate, up))
    return torch.where(opened > 0, opened * widened, 0).matmul(down)


def _try_gate(draw: Draw, answer: Any) -> None:
    leading, width, wide = [(2,), (2, 3), (2, 2)][draw.size], draw.pick(2, (3, 8), 128), draw.pick(3, (9, 16), 384)
    gate, up, down = (draw.randn(*shape) / shape[0] for shape in [(width, wide), (width, wide), (wide, width)])
    draw.call(answer, 10 * draw.randn(*leading, width), gate, up, down)


DRAWN = {
    "rms_norm": Check(
        _over_root_mean_square,
        _try_norm,
        {
            "Each vector must be divided by its own number: keep that axis, with `keepdim=True`.": (
                ", keepdim=True",
                "",
            ),
            "Use the last axis, `dim=-1`, however many axes there are.": ("dim=-1", "dim=1"),
            "Take the root of the mean.": (
                "x.norm(dim=-1, keepdim=True) * x.size(-1) ** 0.5",
                "x.square().mean(-1, True)",
            ),
        },
    ),
    "count_encoder_layer": Check(
        _layer_size,
        _try_count,
        {
            "Attention has a fourth Linear, after the heads are joined.": ("] * 4", "] * 3"),
            "There are two LayerNorms, and each learns two vectors.": ("4 * width", "2 * width"),
        },
        forbidden=("EncoderLayer", "TransformerEncoderLayer", "Linear", "LayerNorm", "parameters"),
    ),
    "sentence_vector": Check(
        _mean_of_real,
        _try_pooling,
        {
            "Each sentence must be divided by its own count: keep that axis, with `keepdim=True`.": (
                ".mean(dim=0)",
                ".sum(dim=0)",
                "True)])",
                "True)]) / (tokens != 0).sum(dim=1)",
            ),
            "Each sentence has a count of its own.": (".mean(dim=0)", ".sum(dim=0) / (tokens != 0).sum()"),
        },
    ),
    "gated_feed_forward": Check(_gated_by_sums, _try_gate),
}
