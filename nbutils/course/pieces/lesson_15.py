"""Lesson 15's pieces: Llama's four changes, generation with a cache, and LoRA."""

from contextlib import suppress
from typing import Any

import torch
from torch import Tensor, nn

from nbutils.course.drawn import Draw
from nbutils.course.guards import Refused
from nbutils.course.pieces import Piece
from nbutils.errors import CourseError
from nbutils.llama.inference import generate
from nbutils.llama.model import Llama, LlamaSettings, RMSNorm, SwiGLU, grouped_attention, rotate
from nbutils.transformer import LoRA, causal_mask


def _leading(draw: Draw) -> tuple[int, ...]:
    return [(), (2,), (1, 2), (2, 2), (3,), (2, 1), (5,), (2, 3), (4, 7), (2, 64)][draw.number]


def _try_norm(draw: Draw, answer: Any) -> None:
    width = draw.pick((3, 4), (5, 16), 576)
    x = draw.randn(*_leading(draw), width)
    draw.see("the first weight", draw.build(answer, width, load=False).weight, "The scale starts at 1.")
    draw.call(norm := draw.build(answer, width), x, gradients=True)
    draw.call(draw.build(answer, width, 0.5), x)
    draw.require(draw.call(norm, 0 * x, see=False).isfinite().all(), "A vector of zeros gives NaN: add `epsilon`.")


def _try_rotate(draw: Draw, answer: Any) -> None:
    leading = [(), (), (2,), (), (1, 2), (), (3,), (2, 3), (4, 2), (2, 9)][draw.number]
    length, pairs = draw.pick((1, 2), (3, 9), 64), 1 if draw.number == 1 else draw.pick(2, (3, 8), 32)
    draw.call(answer, draw.randn(*leading, length, 2 * pairs), draw.randn(length, pairs), gradients=True)


def _try_gated(draw: Draw, answer: Any) -> None:
    d_model = draw.pick((2, 3), (4, 12), 96)
    block = draw.build(answer, d_model, draw.pick((4, 5), (13, 30), 256))
    draw.call(block, draw.randn(*_leading(draw), d_model), gradients=True)


def _try_grouped(draw: Draw, answer: Any) -> None:
    kv_heads, group = [(2, 2), (2, 3), (3, 2), (1, 3), (2, 1), (2, 2), (4, 2), (1, 8), (3, 1), (3, 3)][draw.number]
    batch, keys, d_k = draw.pick(1, (2, 3), 2), draw.pick((2, 3), (4, 9), 40), draw.pick(2, (3, 8), 64)
    queries = 1 if draw.number % 2 else keys
    q, (k, v) = draw.randn(batch, kv_heads * group, queries, d_k), draw.randn(2, batch, kv_heads, keys, d_k)
    draw.call(answer, q, k, v, causal_mask(keys)[-queries:], gradients=True)


def _try_generate(draw: Draw, answer: Any) -> None:
    vocabulary, count = draw.pick(6, 20, 50), [1, 3, 3, 2, 3, 0, 5, 5, 5, 12][draw.number]
    model = Llama(vocabulary, LlamaSettings(width=8, heads=2, kv_heads=1, feed_forward=8, layers=draw.pick(1, 2)))
    draw.load(model)
    prompt = draw.integers(0, vocabulary - 1, 1 if draw.number == 3 else draw.pick((2, 3), (4, 9), 30)).tolist()
    seen: list[Tensor] = []
    read: list[int] = []
    model.tokens.register_forward_pre_hook(lambda _, given: read.append(given[0].numel()))

    def choose(logits: Tensor) -> Tensor:
        seen.append(logits)
        return torch.tensor((3 * len(seen) + 1) % vocabulary)  # whatever the logits, so that no tie can tip

    def states(ids: Tensor, caches: Any = None, start: int = 0) -> Tensor:
        if ids.device != model.tokens.weight.device:
            raise Refused("Make the ids on the model's device, or it cannot be used on a GPU.")
        if ids.is_meta:
            raise CourseError("Only the device is being tried.")
        if caches:
            draw.require(len({*map(id, caches)}) == len(caches), "Each layer needs a dictionary of its own.")
            held = caches[0]["keys"].size(2) if caches[0] else 0
            draw.require(start == held, "`start` must be the number of tokens that are already in the caches.")
        return Llama.states(model, ids, caches, start)

    vars(model)["states"] = states
    written = draw.call(answer, model, prompt, count, choose)
    draw.require(all(type(token) is int for token in written), "Return a list of Python ints: use `int(…)`.")
    draw.see("what `choose` was given", seen)
    wanted = [len(prompt), *[1] * count]
    draw.require(read == wanted[: len(read)], "The first pass reads the prompt, and each later pass one token only.")
    draw.refuses("Raise CourseError when the prompt is empty.", answer, model, [], 1)
    model.to("meta")
    with suppress(CourseError):
        draw.call(answer, model, prompt, 1, choose, see=False)


def _try_lora(draw: Draw, answer: Any) -> None:
    inputs, outputs, rank = draw.pick(3, (4, 12), 96), draw.pick((2, 3), (4, 12), 32), draw.pick(2, (1, 4), 8)
    linear, x = nn.Linear(inputs, outputs, bias=draw.number % 2 == 0), draw.randn(*_leading(draw), inputs)
    adapter = draw.build(answer, linear, rank, draw.random.choice([1, 3, 16]), load=False)
    draw.require(adapter.linear is linear, "Keep the layer that you are given, and not a new one.")
    draw.require(not adapter.B.weight.any(), "B must start at zero, so that the model starts as it was.")
    draw.require(adapter.A.weight.any(), "A must start random: with A and B both zero, neither gets a gradient.")
    draw.see("`scale`", float(adapter.scale))
    draw.call(draw.load(adapter), x, gradients=True)
    adapter.scale, frozen = 0.75, linear.weight.clone()
    draw.see("the result once `scale` is 0.75", draw.call(adapter, x, see=False), "Read `self.scale` at every call.")
    merged = draw.call(adapter.merged, see=False)
    draw.require(isinstance(merged, nn.Linear), "`merged` returns an `nn.Linear`.")
    draw.require(torch.equal(linear.weight, frozen), "`merged` changed the frozen layer. Change a copy of it.")
    draw.see("the merged layer's result", merged(x), "Its weight is W + scale × AB, transposed, and its bias stays.")


PIECES = [
    Piece(
        right=RMSNorm,
        difficulty=1,
        minutes=10,
        attributes=("weight",),
        task=r"""
            **`__init__`** makes $\gamma$ as `self.weight`: a parameter of `width` ones. There is no other parameter.

            **`forward`** takes `x` as `[..., width]`, and returns the equation above, with the same shape. Each vector
            along the last axis is normalised alone. `epsilon` is added under the root.
        """,
        hints=[
            "A tensor is trained only if it is wrapped in `nn.Parameter`.",
            "Which shape must the mean have, so that it divides each vector by its own number? Look up `keepdim`.",
        ],
        trial=_try_norm,
        slips={
            "Take the mean of the squares, not their sum.": (".mean(", ".sum("),
            "Normalise each vector alone, along the last axis.": ("dim=-1, keepdim=True", ""),
            "Divide by the root of the mean square.": ("torch.sqrt(", "("),
            "Do not subtract the mean: that is LayerNorm.": (
                *("mean_square = x.", "x = x - x.mean(dim=-1, keepdim=True); mean_square = x."),
            ),
            "Multiply by `self.weight`.": ("self.weight * ", ""),
            "Add `epsilon` under the root, not after it.": (" + self.epsilon)", ") + self.epsilon"),
            "Use the `epsilon` that is given.": ("self.epsilon = epsilon", "self.epsilon = 1e-5"),
        },
        forbidden=("rms_norm",),
    ),
    Piece(
        right=rotate,
        difficulty=2,
        minutes=15,
        task=r"""
            `x` is `[..., length, d_k]`, with an even $d_k$, and `angles` is `[length, d_k / 2]`, in radians. Pair $i$
            of a token is $(a, b)$, its components $i$ and $i + d_k/2$. Turn each pair anticlockwise by its own angle,
            with the formula above, and put the two results back in the same two places. Return a new tensor, with the
            shape of `x`.
        """,
        hints=[
            "You need no loop. Cut the last axis so that one tensor holds every $a$, and another every $b$.",
            "Each half has the last two axes of `angles`, so they broadcast. `torch.cat` joins the halves again.",
        ],
        trial=_try_rotate,
        slips={
            "You turn clockwise: check the signs of the two sines.": ("angles.sin()", "-angles.sin()"),
            "One of the two sines has a minus sign.": ("- b * sin", "+ b * sin"),
            "The sine and the cosine have changed places.": ("cos, sin =", "sin, cos ="),
            "Compute both results from the old a and b.": ("a * sin + b", "turned_a * sin + b"),
            "Pair the first half with the second, and not neighbours.": (
                *("x.chunk(2, dim=-1)", "x[..., ::2], x[..., 1::2]"),
                *("torch.cat([turned_a, turned_b], dim=-1)", "torch.stack([turned_a, turned_b], dim=-1).flatten(-2)"),
            ),
        },
    ),
    Piece(
        right=SwiGLU,
        difficulty=1,
        minutes=10,
        attributes=("gate", "widen", "narrow"),
        task="""
            **`__init__`** makes three `nn.Linear` layers with no biases: `self.gate` ($W_g$) and `self.widen` ($W_1$),
            from `d_model` to `d_ff`, and `self.narrow` ($W_2$), back again.

            **`forward`** takes `x` as `[..., d_model]`, and returns the equation above. You may use `F.silu`.
        """,
        hints=["Follow the picture from the bottom. Both paths start from `x`, and only one has an activation."],
        trial=_try_gated,
        slips={
            "Multiply the gate and the content; do not add them.": ("gate * content", "gate + content"),
            "The activation is SiLU, not ReLU.": ("F.silu", "F.relu"),
            "SiLU is z times the sigmoid of z, not the sigmoid alone.": ("F.silu", "torch.sigmoid"),
            "SiLU goes on `self.gate`'s result, and not on `self.widen`'s.": (
                *("F.silu(self.gate(x))", "self.gate(x)", "self.widen(x)", "F.silu(self.widen(x))"),
            ),
            "SiLU goes on the gate alone, before the product.": (
                *("F.silu(self.gate(x))", "self.gate(x)", "gate * content", "F.silu(gate * content)"),
            ),
        },
    ),
    Piece(
        right=grouped_attention,
        difficulty=2,
        minutes=10,
        task="""
            `q` is `[batch, heads, query, d_k]`, and `k` and `v` are `[batch, kv_heads, key, d_k]`, where `kv_heads`
            divides `heads`. `mask` is `[query, key]`, and `True` is visible; the numbers of queries and of keys may
            differ. Each query head attends with its group's keys and values, as in the equation above. Return the
            heads' results, `[batch, heads, query, d_k]`. Use lesson 02's `attention_weights(q, k, mask)`, which
            already divides by √d_k and applies the softmax.
        """,
        hints=[
            "The shapes give you $g$. For the table above, list the key-value head that each query head needs.",
            "Try `repeat` and `repeat_interleave` on `torch.tensor([0, 1])`. Which gives your list?",
        ],
        trial=_try_grouped,
        slips={
            "Neighbouring query heads share a key-value head: the order is (0, 0, 1, 1), not (0, 1, 0, 1).": (
                *("repeat_interleave(group, dim=1)", "repeat(1, group, 1, 1)"),
            ),
            "Hand `mask` on to `attention_weights`.": ("(q, k, mask)", "(q, k)"),
            "Average the values, not the keys.": ("weights @ v", "weights @ k"),
            "Return the average of the values, not the weights.": ("weights @ v", "weights"),
        },
        forbidden=("scaled_dot_product_attention",),
    ),
    Piece(
        right=generate,
        difficulty=3,
        minutes=20,
        task="""
            Return the next `count` tokens after `prompt`, as a list of Python ints, without the prompt. Leave `prompt`
            as it is. If it is empty, raise `CourseError`.

            - Begin with an empty dictionary for each of `model.layers`: these are the caches.
            - `model.states(ids, caches, start)` reads `ids`, `[1, length]`, as the tokens from position `start` on. It
              adds their keys and values to the caches, and returns `[1, length, d_model]`. Make `ids` on the device of
              `model.tokens.weight`.
            - The first pass reads the whole prompt. Each later pass reads only the token that was chosen last.
            - After each pass, `model.logits` turns the last position's state into logits, `[vocabulary]`. Call
              `choose` on them, once. It returns the token, as a tensor of one number.
        """,
        hints=[
            "Start from `generate_plainly`. What does it read again that is now in the caches?",
            "For the picture above, write down `ids` and `start` at each pass. How does `start` change each time?",
            "`[{}] * 3` is one dictionary three times, and not three dictionaries.",
        ],
        trial=_try_generate,
        slips={
            "Each pass must get the same caches, or the new token sees nothing before it.": (
                *("ids, caches, start)", "ids, None, 0)"),
            ),
            "The last position predicts the next token, not the first.": ("states[0, -1]", "states[0, 0]"),
            "Return only the new tokens, without the prompt.": ("return written", "return prompt + written"),
            "Let `choose` pick each token.": ("choose(logits)", "logits.argmax()"),
        },
    ),
    Piece(
        right=LoRA,
        difficulty=2,
        minutes=20,
        attributes=("linear", "A", "B", "scale"),
        task=r"""
            **`__init__`** keeps the layer that it is given as `self.linear`, and freezes it, with its bias if it has
            one. It makes two `nn.Linear` layers with no biases: `self.A`, from the layer's inputs to `rank`, which
            stays as PyTorch draws it, and `self.B`, from `rank` to the layer's outputs, which starts at zero.
            `self.scale` is the number $\alpha / r$. The other methods read it each time, since it may be changed.

            **`forward`** takes `x` as `[..., inputs]`, and returns $y$ of the equation above, `[..., outputs]`.

            **`merged`** returns a new `nn.Linear` that computes the same as `forward`, with the frozen layer's bias.
            It leaves the adapter and the frozen layer as they were.
        """,
        hints=[
            "Look up `requires_grad_`, `in_features`, `out_features` and `nn.init.zeros_`.",
            "For `merged`, begin with `copy.deepcopy`. A layer's `weight` is `[outputs, inputs]`: write down the "
            "shapes of `self.A.weight` and `self.B.weight`. Which product has that shape?",
        ],
        trial=_try_lora,
        slips={
            "The scale is alpha divided by the rank.": ("alpha / rank", "alpha"),
            "Multiply the update by `self.scale` in `forward`.": ("(x) + self.scale * update", "(x) + update"),
            "Add the update to the frozen layer's result.": ("self.linear(x) + ", ""),
            "`merged` must scale the update, as `forward` does.": ("+= self.scale * update", "+= update"),
            "Freeze the layer that you are given.": (".requires_grad_(False)", ""),
        },
    ),
]
