"""Lesson 02's pieces: attention, the masks and the heads."""

from typing import Any

import torch

from nbutils.course.drawn import Draw
from nbutils.course.pieces import Piece
from nbutils.transformer.attention import MultiHeadAttention, attention_weights, join_heads, split_heads
from nbutils.transformer.masks import causal_mask, padding_mask, target_mask

_READY_MADE = ("scaled_dot_product_attention", "multi_head_attention_forward", "MultiheadAttention")


def _try_weights(draw: Draw, answer: Any) -> None:
    leading = [(), (), (2,), (), (2, 1), (), (3,), (2, 3), (4, 2), (32, 8)][draw.number]
    queries, keys, d_k = draw.pick((2, 3), (4, 9), 30), draw.pick((3, 4), (4, 9), 37), draw.pick((2, 3), (5, 16), 64)
    queries = keys if draw.number == 0 else queries  # so that a forgotten transpose can show in the numbers
    query, key = draw.randn(*leading, queries, d_k), draw.randn(*leading, keys, d_k)
    draw.call(answer, query, key, gradients=True)

    visible = draw.integers(0, 1, queries, keys).bool()
    visible[:, 0], visible[0, -1] = True, False
    draw.call(answer, query, key, visible, gradients=True)
    draw.call(answer, query, key, visible[:1])  # one row for every query, as a padding mask has
    draw.call(answer, query, key, draw.randn(queries, keys), gradients=True)

    large = draw.call(answer, 3000 * query.abs(), -3000 * key.abs(), visible, see=False)
    large += draw.call(answer, 30 * query, 30 * key, visible, see=False)
    draw.require(large.isfinite().all(), "Large scores overflow. `.softmax` subtracts each row's largest score first.")
    draw.require(not large[..., ~visible].any(), "With large scores, a hidden key gets weight: use the lowest number.")
    nothing = draw.call(answer, query, key, torch.zeros_like(visible), see=False)
    draw.require(nothing.isfinite().all(), "A row with no visible key gives NaN. Use the lowest finite number, not −∞.")
    if draw.number == 1:
        draw.call(answer, query.half(), key.half(), visible)


def _try_causal(draw: Draw, answer: Any) -> None:
    draw.call(answer, [3, 4, 2, 1, 5][draw.number] if draw.number < 5 else draw.pick(6, (7, 60), (100, 512)))
    elsewhere = draw.call(answer, 3, torch.device("meta"), see=False)
    draw.require(elsewhere.is_meta, "Make it on the `device` that is given, or it cannot be used on a GPU.")


def _try_token_mask(draw: Draw, answer: Any) -> None:
    tokens = draw.tokens(draw.pick(2, (1, 6), 128), draw.pick((3, 4), (5, 20), (30, 60)), draw.pick(10, 100, 8000))
    draw.call(answer, tokens)
    pad = draw.random.randint(1, 3)
    draw.call(answer, tokens.masked_fill(tokens == 0, pad).masked_fill(tokens == tokens[0, 0], 0), pad)
    elsewhere = draw.call(answer, tokens.to("meta"), see=False)
    draw.require(elsewhere.is_meta, "Make it on `tokens.device`, or it cannot be used on a GPU.")


def _try_split(draw: Draw, answer: Any) -> None:
    heads, d_k = draw.pick((2, 3), (1, 6), 8), draw.pick(2, (1, 7), 32)
    x = draw.randn(draw.pick(1, (2, 5), 64), draw.pick((2, 3), (1, 9), (30, 50)), heads * d_k)
    draw.call(answer, x, heads, gradients=True)
    try:
        draw.call(answer, x[:, :0], heads)
    except RuntimeError:
        draw.require(False, "It fails on a length of 0. There `view` cannot work out a -1, so compute d_k yourself.")


def _try_join(draw: Draw, answer: Any) -> None:
    sizes = draw.pick(1, (2, 5), 64), draw.pick((2, 3), (1, 6), 8), draw.pick((2, 3), (1, 9), 40), draw.pick(2, 5, 32)
    draw.call(answer, draw.randn(*sizes), gradients=True)


def _try_multi_head(draw: Draw, answer: Any) -> None:
    heads, d_k = draw.pick(2, (1, 5), 8), draw.pick((2, 3), (4, 8), 32)
    batch, queries, keys = draw.pick((1, 2), (3, 4), 16), draw.pick(2, (1, 8), 25), draw.pick(3, (2, 9), 31)
    block = draw.build(answer, heads * d_k, heads, 0.25)
    query, (key, value) = draw.randn(batch, queries, heads * d_k), draw.randn(2, batch, keys, heads * d_k)
    draw.call(block, key, key, key)
    draw.call(block, query, key, value, padding_mask(draw.tokens(batch, keys, 9)), gradients=True)
    draw.call(block, key, key, key, causal_mask(keys))
    draw.call(block, query, key, value, draw.randn(heads, queries, keys))
    trained = draw.call(block.train(), query, key, value, see=False)
    draw.see(
        "the result in training", trained, "Apply dropout to the weights only, and return them as they were before."
    )
    draw.require(block.heads == heads, "Keep the number of heads in `self.heads`.")
    draw.refuses("Raise CourseError when `heads` does not divide `width`.", answer, 10, 4)


PIECES = [
    Piece(
        right=attention_weights,
        difficulty=2,
        minutes=15,
        task=r"""
            Return the weights $A = \text{softmax}(QK^\top / \sqrt{d_k})$, with the softmax over the keys. `query` is
            `[..., query, d_k]`, `key` is `[..., key, d_k]`, and the result is `[..., query, key]`. Any leading axes
            must work, and the numbers of queries and of keys may differ.

            `mask` acts on the scores after the scaling and before the softmax, and broadcasts against them. Section 4
            explains it: write the first case now, and come back for the others. Until then the check says "Not yet",
            and tells you if the first case is right.

            - `None`: every key is visible.
            - A mask of booleans: `True` is visible. Give each hidden score the lowest *finite* number of the scores'
              type, so that a row with no visible key does not become NaN.
            - A mask of floats: add it to the scores.

            Do not use PyTorch's own attention.
        """,
        hints=[
            "Write down the shape of `query @ key`, and the shape that you want. Which two axes of `key` must swap?",
            "`.T` swaps all the axes, and `transpose` just two. `size(-1)` gives $d_k$.",
            "Look up `Tensor.is_floating_point`, `Tensor.masked_fill` and `torch.finfo`. Which places get filled?",
        ],
        trial=_try_weights,
        slips={
            "Divide the scores by √d_k.": ("scores / math.sqrt(d_k)", "scores"),
            "Divide by the square root of d_k, not by d_k.": ("math.sqrt(d_k)", "d_k"),
            "Divide by √d_k; do not multiply.": ("/ math.sqrt", "* math.sqrt"),
            "d_k is the size of the last axis, not the number of tokens.": ("query.size(-1)", "query.size(-2)"),
            "Take the softmax over the keys, which are the last axis.": ("softmax(dim=-1)", "softmax(dim=-2)"),
            "Return the softmax of the scores, not the scores.": (".softmax(dim=-1)", ""),
            "True means visible: you hide the visible keys.": ("~mask", "mask"),
            "A hidden score of 0 still gets weight, since e⁰ = 1.": ("(~mask, lowest)", "(~mask, 0.0)"),
            "It is right without a mask. Now hide the keys that a mask of booleans marks False (section 4).": (
                *("scores.masked_fill(~mask, lowest)", "scores", "scores + mask.to(scores.dtype)", "scores"),
            ),
            "Mask the scores before the softmax, not the weights after it: the rows must still add up to 1.": (
                *("scores = scores.masked_fill(~mask, lowest)", "return scores.softmax(dim=-1) * mask"),
            ),
            "A mask of floats is added to the scores: test for it with `is_floating_point`.": (
                *("mask is not None and mask.is_floating_point()", "False"),
            ),
            "Add a mask of floats after the scaling, not before.": ("+ mask.to(scores.dtype)", "+ mask / d_k**0.5"),
            "That number is too low for 16-bit floats: ask `torch.finfo`.": ("torch.finfo(scores.dtype).min", "-1e9"),
        },
        forbidden=_READY_MADE,
    ),
    Piece(
        right=causal_mask,
        difficulty=1,
        minutes=5,
        task="""
            Return a `[length, length]` tensor of `torch.bool`, on `device`. Row $i$ is a query and column $j$ a key,
            and the entry is `True` when the query may see the key: when $j \\le i$.
        """,
        hints=[
            "Draw it for a length of 3. Which triangle is True, and is the diagonal in it?",
            "Either cut a triangle out of a full table, or compare a row of positions with a column of positions.",
        ],
        trial=_try_causal,
        slips={
            "Your mask shows the future, and hides the past.": (".tril()", ".triu()"),
            "A query sees itself too: keep the diagonal.": (".tril()", ".tril(-1)"),
            "True means visible: yours is inverted.": (".tril()", ".triu(1)"),
        },
        forbidden=("generate_square_subsequent_mask", "target_mask"),
    ),
    Piece(
        right=padding_mask,
        difficulty=1,
        minutes=5,
        task="""
            `tokens` is `[batch, key]`, and `pad` is the id of padding. Return a `[batch, 1, 1, key]` tensor of
            `torch.bool` that is `True` at the real tokens. Its two axes of size 1 stand for the heads and the queries.
        """,
        hints=["A comparison gives the booleans.", "Indexing with `None` adds an axis of size 1, as `unsqueeze` does."],
        trial=_try_token_mask,
        slips={
            "True means visible: yours is True at the padding.": ("!= pad", "== pad"),
            "Your mask hides queries. It should hide keys, which are the last axis.": (
                "None, None, :]",
                "None, :, None]",
            ),
            "Add the two axes for the heads and the queries.": ("real[:, None, None, :]", "real"),
            "Compare with the argument `pad`, which need not be 0.": ("!= pad", "!= 0"),
        },
        forbidden=("target_mask",),
    ),
    Piece(
        right=target_mask,
        difficulty=1,
        minutes=5,
        task="""
            `tokens` is `[batch, length]`. Return a `[batch, 1, query, key]` tensor of `torch.bool`, on the device of
            `tokens`, that is `True` where the key is neither padding nor later than the query. Build it from the two
            masks above.
        """,
        hints=["Write the two masks' shapes one above the other, lined up on the right. What does broadcasting give?"],
        trial=_try_token_mask,
        slips={
            "A key must pass both tests: join the masks with `&`.": ("real & past", "real | past"),
            "The padding is still visible.": ("real & past", "(real | True) & past"),
            "The future is still visible.": ("real & past", "real & (past | True)"),
            "Hand `pad` on to `padding_mask`.": ("padding_mask(tokens, pad)", "padding_mask(tokens)"),
            "Make the causal mask on `tokens.device`.": (", tokens.device)", ")"),
        },
    ),
    Piece(
        right=split_heads,
        difficulty=2,
        minutes=10,
        task="""
            `x` is `[batch, length, d_model]`. Return `[batch, heads, length, d_k]`, where $d_k$ is `d_model // heads`.
            The first head gets the first $d_k$ components of every token, the second head the next $d_k$, and so on.
            The length may be 0, since lesson 05's cache starts empty.
        """,
        hints=[
            "It takes two steps. First cut the last axis in two, which moves no number.",
            "You then have `[batch, length, heads, d_k]`. Which axes must swap?",
        ],
        trial=_try_split,
        slips={
            "One reshape deals out the numbers in their stored order, and mixes the tokens. Cut, and then swap.": (
                *("x.transpose(1, 2)", "x.reshape(x.transpose(1, 2).shape)"),
            ),
            "Put the heads before the tokens.": ("x.transpose(1, 2)", "x"),
            "Cut the last axis into (heads, d_k), not (d_k, heads): a head's components are neighbours.": (
                *("(heads, -1))", "(-1, heads)).transpose(2, 3)"),
            ),
        },
    ),
    Piece(
        right=join_heads,
        difficulty=1,
        minutes=5,
        task="""
            Undo `split_heads`. `x` is `[batch, heads, length, d_k]`. Return `[batch, length, heads × d_k]`, in which
            each token has its first head's components, then its second head's, and so on.
        """,
        hints=[
            "Take the two steps of `split_heads` backwards.",
            "After a `transpose`, `view` may refuse, because it cannot move numbers. `reshape` and `flatten` can.",
        ],
        trial=_try_join,
        slips={
            "Swap the heads and the tokens before you merge axes.": (
                "x.transpose(1, 2)",
                "x.reshape(x.transpose(1, 2).shape)",
            ),
            "Each head's components stay together.": ("x.transpose(1, 2)", "x.permute(0, 2, 3, 1)"),
            "Merge the last two axes into one.": ("x.flatten(2)", "x"),
            "`view` cannot follow a transpose: use `reshape`.": ("x.flatten(2)", "x.view(*x.shape[:2], -1)"),
        },
    ),
    Piece(
        right=MultiHeadAttention,
        difficulty=2,
        minutes=20,
        attributes=("query", "key", "value", "output", "heads"),
        task="""
            **`__init__`** makes four `nn.Linear(width, width)` layers, with biases: `self.query`, `self.key`,
            `self.value` and `self.output`. It also makes an `nn.Dropout(dropout)`, and keeps `self.heads`. If `heads`
            does not divide `width`, it raises `CourseError` with a message that says so.

            **`forward`** takes `query` as `[batch, query, d_model]`, and `key` and `value` as `[batch, key, d_model]`.
            It projects each with its own layer, and splits it into heads. It computes the attention weights under
            `mask`, applies dropout to them, and averages the values with the result. Then it joins the heads, and
            applies `self.output`.

            It returns a pair: the output, `[batch, query, d_model]`, and the weights as they were *before* dropout,
            `[batch, heads, query, key]`. Do not use PyTorch's own attention.
        """,
        hints=[
            "Begin `__init__` with `super().__init__()`. A layer counts as the module's once it is set on `self`.",
            "`forward` needs no arithmetic but one `@`. Your three functions above do the rest.",
            "Write each line's shape beside it: q, k and v should each have four axes before you compare them.",
        ],
        trial=_try_multi_head,
        slips={
            "Apply `self.output` after joining the heads.": ("self.output(joined)", "joined"),
            "Hand `mask` on to `attention_weights`.": ("(q, k, mask)", "(q, k)"),
            "Make the values from the argument `value`.": ("self.value(value)", "self.value(key)"),
            "The keys have a projection of their own.": ("self.key(key)", "self.query(key)"),
            "Each head scales by √d_k, the size of one head, not by √d_model.": (
                "(q, k, mask)",
                "(q / self.heads**0.5, k, mask)",
            ),
            "Return the weights too, as the second of a pair.": ("self.output(joined), weights", "self.output(joined)"),
            "Apply dropout to the weights before they average the values.": ("self.dropout(weights)", "weights"),
            "Call `super().__init__()` first.": ("super().__init__()", "pass"),
        },
        forbidden=_READY_MADE,
    ),
]
