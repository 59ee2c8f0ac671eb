"""Lesson 03's pieces: the positions, the layers, the two stacks and the whole model."""

import copy
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn

from nbutils.course.drawn import Draw
from nbutils.course.pieces import Piece
from nbutils.transformer.layers import DecoderLayer, EncoderLayer, FeedForward, Residual
from nbutils.transformer.masks import causal_mask, padding_mask, target_mask
from nbutils.transformer.positions import Embedding, sinusoids
from nbutils.transformer.settings import TransformerSettings
from nbutils.transformer.stacks import Decoder, Encoder
from nbutils.translation.model import Seq2Seq

_READY_MADE = (
    *("Transformer", "TransformerEncoder", "TransformerDecoder", "TransformerEncoderLayer", "TransformerDecoderLayer"),
    *("MultiheadAttention", "pytorch_twin"),
)
_NOT_READY_MADE = "Do not use PyTorch's `nn.Transformer…` classes, nor its `nn.MultiheadAttention`."
_SHARED = "Two of its parts share their weights. Make each one anew: `[part] * n` repeats one and the same part."
_PLAIN_LIST = "PyTorch cannot find the weights in a plain list: use `nn.ModuleList`."
_INNER_RATE = "The third argument of `MultiHeadAttention` is its rate of dropout: give it `settings.inner_dropout`."


def _settings(draw: Draw) -> TransformerSettings:
    """Every choice comes up in a small case, and no two rates are equal. Layers are few, since they are slow."""
    heads, number = draw.pick((2, 3), (1, 4), 8), draw.number
    width = heads * draw.pick(2, (5, 7), 16)
    rates, depths = draw.random.sample([0.1, 0.2, 0.3, 0.4], 3), {1: (2, 1), 3: (1, 2)}.get(number, (1, 1))
    return TransformerSettings(
        width=width,
        heads=heads,
        feed_forward=width + draw.pick((1, 3), (5, 30), 256),
        encoder_layers=depths[0],
        decoder_layers=depths[1],
        norm="pre" if number % 2 else "post",
        activation="gelu" if number % 3 == 2 else "relu",
        positions="sinusoidal" if number % 4 in (1, 2) else "learned",
        max_length=draw.pick((6, 8), (12, 20), 128),
        tie_output=number % 3 == 0,
        embedding_dropout=rates[0],
        dropout=rates[1],
        inner_dropout=rates[2],
    )


def _sentences(draw: Draw, vocabulary: int = 9) -> tuple[Tensor, Tensor]:
    """Equally long at first, so that a mask on the wrong side gives wrong numbers, and not an error."""
    batch, length = draw.pick(2, (1, 4), 4), draw.pick(3, (2, 9), 24)
    return draw.tokens(batch, length + (draw.number > 1), vocabulary), draw.tokens(batch, length, vocabulary)


def _built(draw: Draw, answer: Any, *given: Any, listed: str = "") -> Any:
    """With random weights, once its own first ones have been looked at."""
    made = draw.build(answer, *given, load=False)
    draw.require(not listed or isinstance(getattr(made, listed), nn.ModuleList | nn.Sequential), _PLAIN_LIST)
    parts = [part for _, part in made.named_modules(remove_duplicate=False) if isinstance(part, nn.LayerNorm)]
    draw.require(len(parts) == len(set(parts)), _SHARED)
    for name, part in made.named_modules():
        if isinstance(part, nn.Linear) and name != "output" and part.weight.numel() > 100:
            as_drawn = 0.8 < part.weight.abs().max() * part.in_features**0.5 < 1.001
            draw.require(as_drawn, f"Leave the first weights of `{name}` as `nn.Linear` draws them.")
    return draw.load(made)


def _both_modes(draw: Draw, made: Any, *given: Any, advice: str) -> None:
    draw.call(made, *given, gradients=draw.number == 0)
    if draw.number < 3:
        draw.see("the result in training", draw.call(made.train(), *given, see=False), advice)
        made.eval()


def _calls_its_parts(draw: Draw, made: Any, names: Sequence[str], *given: Any) -> None:
    """Later lessons replace these parts, and put hooks on them."""
    called: list[nn.Module] = []
    for name in names:
        setattr(made, name, part := copy.deepcopy(getattr(made, name)))
        part.register_forward_hook(lambda part, *_: called.append(part))
    draw.call(made, *given, see=False)
    for name in names:
        advice = f"Call `self.{name}(…)` itself, and once: not its `.forward`, which skips the hooks of lesson 06."
        draw.require(called.count(getattr(made, name)) == 1, advice)


def _spread_is(weight: Tensor, deviation: float) -> bool:
    return bool(0.9 < weight.square().mean().sqrt() / deviation < 1.1)


def _try_sinusoids(draw: Draw, answer: Any) -> None:
    small = [(3, 4), (2, 6), (4, 8), (1, 2), (3, 5), (4, 3)]
    # No longer, or the rounding of the largest angles would tell right answers apart.
    length, width = (draw.pick(0, (5, 40), 128), draw.pick(0, (7, 40), 192)) if draw.size else small[draw.number]
    table = draw.call(answer, length, width, see=False)
    if draw.number == 0 and isinstance(table, Tensor) and table.shape == (3, 4):
        # Not a slip, since such large angles round differently in every version.
        too_fast = abs(table[1, 2] - torch.tensor(100.0).sin()) < 0.01
        draw.require(not too_fast, "The exponent is negative: each hand is slower than the one before.")
    draw.see("the result", table)


def _try_embedding(draw: Draw, answer: Any) -> None:
    settings, vocabulary = _settings(draw), draw.pick(9, (20, 90), 2000)
    made, (_, tokens) = draw.build(answer, vocabulary, settings), _sentences(draw, vocabulary)
    ordinary = isinstance(made.tokens, nn.Embedding) and made.tokens.padding_idx is None
    draw.require(ordinary, "`self.tokens` must be an `nn.Embedding` with no `padding_idx`: row 0 is trained too.")
    held = dict(made.named_parameters()) | dict(made.named_buffers())
    draw.require("positions" in held, "A plain tensor stays behind when the model moves to a GPU: use `nn.Buffer`.")
    _both_modes(draw, made, tokens, advice="Apply dropout last, to the sum, at the rate `settings.embedding_dropout`.")

    last_start = settings.max_length - tokens.size(1)
    draw.call(made, tokens[:, :1], start=2)
    draw.call(made, tokens, last_start)
    too_long = "Raise CourseError when the tokens, counted on from `start`, go past the table's last row."
    draw.refuses(too_long, made, torch.ones(1, settings.max_length + 1, dtype=torch.long))
    draw.refuses(too_long, made, tokens, last_start + 1)
    made.scale = 1.0
    nn.init.zeros_(made.positions)
    changed = draw.call(made, tokens, see=False)
    draw.see("the result with a scale of 1 and positions of 0", changed, "Read `self.scale` and `self.positions`.")
    if draw.number == 0:
        _try_first_tables(draw, answer, settings)


def _try_first_tables(draw: Draw, answer: Any, settings: TransformerSettings) -> None:
    width = draw.random.randint(40, 80)  # with enough numbers to measure
    new = draw.build(answer, 150, settings.but(width=width, max_length=100, positions="learned"), load=False)
    small_tokens = _spread_is(new.tokens.weight, width**-0.5)
    draw.require(small_tokens, "Draw the token vectors with a standard deviation of 1/√d_model: `nn.Embedding` uses 1.")
    small_positions = _spread_is(new.positions, (2 / (100 + width)) ** 0.5)
    draw.require(small_positions, "Draw the learned positions with `nn.init.xavier_uniform_`.")


def _try_residual(draw: Draw, answer: Any) -> None:
    settings = _settings(draw)
    made, matrix = _built(draw, answer, settings), draw.randn(settings.width, settings.width) / settings.width**0.5
    x, inputs = draw.randn(draw.pick(1, (2, 4), 16), draw.pick(2, (1, 9), 30), settings.width), []

    def sublayer(h: Tensor) -> Tensor:
        inputs.append(h)
        return (h @ matrix + 0.5).tanh()

    advice = "Apply dropout to the sublayer's output alone, before the sum, at the rate `settings.dropout`."
    _both_modes(draw, made, x, sublayer, advice=advice)
    inputs.clear()
    draw.call(made, x[0], sublayer)
    draw.require(len(inputs) == 1, "Call the sublayer exactly once: in lesson 05, each call adds to a cache.")


def _try_feed_forward(draw: Draw, answer: Any) -> None:
    settings = _settings(draw)
    made, x = _built(draw, answer, settings), draw.randn(draw.pick(1, (2, 4), 16), draw.pick(3, 7, 30), settings.width)
    advice = "Apply dropout once, to the hidden units after the activation, at the rate `settings.inner_dropout`."
    _both_modes(draw, made, x, advice=advice)
    draw.call(made, x[0])
    made.activation = nn.Tanh()
    replaced = draw.call(made, x, see=False)
    draw.see("the result with another activation", replaced, "`forward` must call whatever `self.activation` holds.")


def _try_encoder_layer(draw: Draw, answer: Any) -> None:
    settings, (source, _) = _settings(draw), _sentences(draw)
    made, x = _built(draw, answer, settings, listed="residuals"), draw.randn(*source.shape, settings.width)
    _both_modes(draw, made, x, padding_mask(source), advice=f"{_INNER_RATE} The layer adds no dropout of its own.")
    if draw.number < 3:
        length = source.size(1)
        draw.call(made, x, [None, causal_mask(length), draw.randn(settings.heads, length, length)][draw.number])
    if draw.number == 1:
        _calls_its_parts(draw, made, ["self_attention", "feed_forward"], x, None)


def _try_decoder_layer(draw: Draw, answer: Any) -> None:
    settings, (source, target) = _settings(draw), _sentences(draw)
    made = _built(draw, answer, settings, listed="residuals")
    draw.require(made.self_attention is not made.cross_attention, _SHARED)
    x, memory = draw.randn(*target.shape, settings.width), draw.randn(*source.shape, settings.width)
    given = x, target_mask(target), memory, padding_mask(source)
    _both_modes(draw, made, *given, advice=f"{_INNER_RATE} The layer adds no dropout of its own.")
    if draw.number == 1:
        draw.call(made, x, None, memory, None)
        _calls_its_parts(draw, made, ["self_attention", "cross_attention", "feed_forward"], *given)


def _try_encoder(draw: Draw, answer: Any) -> None:
    settings, vocabulary = _settings(draw), draw.pick(9, (20, 90), 1000)
    made, (source, _) = _built(draw, answer, vocabulary, settings, listed="layers"), _sentences(draw, vocabulary)
    draw.require(callable(made.norm), "With post-norm, `self.norm` is `nn.Identity()`: lesson 12 calls it either way.")
    _both_modes(draw, made, source, padding_mask(source), advice="The stack adds no dropout: its parts have their own.")
    if draw.number in (0, 2):
        draw.call(made, source, causal_mask(source.size(1)) if draw.number else None)


def _try_decoder(draw: Draw, answer: Any) -> None:
    settings, vocabulary = _settings(draw), draw.pick(9, (20, 90), 1000)
    made, (source, target) = _built(draw, answer, vocabulary, settings, listed="layers"), _sentences(draw, vocabulary)
    draw.require(callable(made.norm), "With post-norm, `self.norm` is `nn.Identity()`: lesson 05 calls it either way.")
    memory = draw.randn(*source.shape, settings.width)
    given = target, target_mask(target), memory, padding_mask(source)
    _both_modes(draw, made, *given, advice="The stack adds no dropout: its parts have their own.")
    if draw.number == 0:
        draw.call(made, target, None, memory, None)


def _try_seq2seq(draw: Draw, answer: Any) -> None:
    depth = int(draw.number in (0, 2, 6, 9))  # enough to try the masks
    settings, vocabulary = _settings(draw).but(encoder_layers=depth, decoder_layers=depth), draw.pick(7, (20, 90), 1000)
    made, (source, target) = _built(draw, answer, vocabulary + 2, vocabulary, settings), _sentences(draw, vocabulary)
    draw.require(made.settings == settings, "Keep the settings that it is given in `self.settings`.")
    tied = made.output.weight is made.decoder.embedding.tokens.weight
    advice = "With `settings.tie_output`, and only then, the two weights are one and the same parameter, not a copy."
    draw.require(tied == settings.tie_output, advice)
    advice = "Make `self.decoder` before `self.output`: a shared weight is saved and loaded under its first name."
    draw.require("decoder.embedding.tokens.weight" in dict(made.named_parameters()), advice)

    if draw.number == 0:
        draw.call(made.encode, source)
        draw.call(made.decode, target, draw.randn(*source.shape, settings.width), source)
    _both_modes(draw, made, source, target, advice="The model adds no dropout: its parts have their own.")
    if draw.number == 3:
        bare = settings.but(width=60)
        table = draw.build(answer, 5, 150, bare, load=False).decoder.embedding.tokens.weight
        advice = "Give the embedding's matrix to the output layer, and not the other way round, which loses its scale."
        draw.require(_spread_is(table, bare.width**-0.5), advice)


_STACK_SLIPS = {
    _PLAIN_LIST: ("nn.ModuleList(layers)", "layers"),
    _SHARED: ("nn.ModuleList(layers)", "nn.ModuleList(layers[:1] * len(layers))"),
    "Apply `self.norm` after the last layer.": ("return self.norm(x)", "return x"),
    "Only pre-norm needs a last LayerNorm: post-norm has just had one.": ('settings.norm == "pre"', "True"),
    "With pre-norm, the stack ends with a LayerNorm.": ('settings.norm == "pre"', "False"),
    "Apply `self.norm` once, at the end, and not after every layer.": (
        *("x = layer(", "x = (lambda *given: self.norm(layer(*given)))(", "return self.norm(x)", "return x"),
    ),
    "Each layer reads the output of the one before it, and not the embedding.": (
        *("x = layer(", "y = layer(", "self.norm(x)", "self.norm(y)"),
    ),
}

PIECES = [
    Piece(
        right=sinusoids,
        difficulty=2,
        minutes=10,
        task=r"""
            Return the table $P$ of the equations above: `[length, width]`, of `torch.float32`, where `width` is
            $d_\text{model}$. Row $p$ is position $p$, counted from 0. Sines and cosines take turns: column $2i$ is
            $\sin(p\,\omega_i)$, and column $2i + 1$ is $\cos(p\,\omega_i)$, with the same $\omega_i$.

            `width` may be odd. The last column is then a sine, with no cosine after it.
        """,
        hints=[
            "Two loops, over the positions and the columns, are enough. Which hand does column 5 belong to?",
            "Without loops: a column of positions times a row of rates broadcasts to a table of all the angles.",
            "The slice `0::2` picks the even columns. With an odd `width`, there is one more of those than of the odd.",
        ],
        trial=_try_sinusoids,
        slips={
            "The sine comes first, in the even columns.": ("angles.sin(), angles.cos()", "angles.cos(), angles.sin()"),
            "Sines and cosines take turns: yours has all the sines first.": ("dim=-1", "dim=1"),
            "Count the positions from 0.": ("arange(length)", "arange(1, length + 1)"),
            "The exponent is −2i / d_model: you have −i / d_model.": ("columns / width", "columns / 2 / width"),
            "An even column's number is already 2i: do not double it.": ("-even_columns", "-2 * even_columns"),
            "A cosine has the same rate as the sine before it.": (
                *("angles.cos()", "(angles * 10_000 ** (-1 / width)).cos()"),
            ),
            "Columns 2i and 2i + 1 belong to hand i, which is the column's number // 2.": (
                *("-even_columns", "-2 * even_columns", "angles.cos()", "(angles * 10_000 ** (-2 / width)).cos()"),
            ),
            "With an odd `width`, leave out the last cosine.": ("table[:, :width]", "table"),
        },
    ),
    Piece(
        right=Embedding,
        difficulty=2,
        minutes=20,
        attributes=("tokens", "positions", "scale"),
        task=r"""
            **`__init__`** makes these, where $d_\text{model}$ is `settings.width`:

            - `self.tokens`, an `nn.Embedding` with a row for each token, and no `padding_idx`. Redraw its weights from
              a normal distribution with mean 0 and standard deviation $1/\sqrt{d_\text{model}}$.
            - `self.scale`, the number $\sqrt{d_\text{model}}$.
            - `self.positions`, `[settings.max_length, d_model]`. If `settings.positions` is `"learned"`, it is an
              `nn.Parameter` filled by `nn.init.xavier_uniform_`. Otherwise it is your `sinusoids`, in a buffer that is
              not saved: `nn.Buffer(…, persistent=False)`.
            - Dropout at the rate `settings.embedding_dropout`.

            **`forward`** takes ids, `[batch, length]`, and returns `[batch, length, d_model]`. Each token's vector is
            multiplied by `self.scale`, and its row of `self.positions` is added. Dropout comes last. The first token
            stands at position `start`, the next at `start + 1`, and so on. If a token would need a row past the last
            one, raise `CourseError` with a message that gives the limit.
        """,
        hints=[
            "The functions of `nn.init` that end in `_` fill a tensor in place. Look up `nn.init.normal_`.",
            "`nn.Parameter` and `nn.Buffer` each wrap a tensor that you have made, and are then set on `self`.",
            "One slice of the table serves the whole batch. With 5 rows and a `start` of 3, how many tokens fit?",
        ],
        trial=_try_embedding,
        slips={
            "Multiply the token vectors by `self.scale`.": ("(tokens) * self.scale", "(tokens)"),
            "Scale the token vectors alone, before you add the positions.": (
                *("self.positions[start:end]", "self.positions[start:end] * self.scale"),
            ),
            "Add the positions.": ("x + self.positions[start:end]", "x + 0 * self.positions[start:end]"),
            "The first token stands at position `start`, which need not be 0.": ("[start:end]", "[: end - start]"),
            "The last row of the table may be used too.": ("end > len", "end >= len"),
            "The sinusoids are not saved with the weights: pass `persistent=False`.": (", persistent=False", ""),
            "The sinusoids are not trained: keep them in a buffer.": (
                *("nn.Buffer(sinusoids(*shape), persistent=False)", "nn.Parameter(sinusoids(*shape))"),
            ),
            "The rate here is `settings.embedding_dropout`.": ("settings.embedding_dropout", "settings.dropout"),
            "End with dropout.": ("self.dropout(x)", "x"),
        },
    ),
    Piece(
        right=Residual,
        difficulty=1,
        minutes=10,
        attributes=("norm",),
        task="""
            **`__init__`** makes `self.norm`, an `nn.LayerNorm` over `settings.width` components, and dropout at the
            rate `settings.dropout`. `settings.norm` is `"post"` or `"pre"`, and says which equation above to follow.

            **`forward`** takes the stream `x`, `[..., d_model]`, and `sublayer`, a function from one such tensor to
            another. It calls `sublayer` exactly once, and returns the new stream as a new tensor. With either
            equation, dropout acts on the sublayer's output alone, before the sum.
        """,
        hints=[
            "`forward` is not given the settings. What must `__init__` keep for it, under a name other than `norm`?",
            "Follow each of the picture's two paths from the bottom. What does the sublayer read, and what skips it?",
        ],
        trial=_try_residual,
        slips={
            "With pre-norm, add to `x` as it came in, and not to its normalised copy.": (
                *("return x + self", "return self.norm(x) + self"),
            ),
            "With pre-norm, the sublayer reads the normalised copy.": ("sublayer(self.norm(x))", "sublayer(x)"),
            "With post-norm, normalise the sum, and not the sublayer's output.": (
                *("self.norm(x + self.dropout(update))", "x + self.norm(self.dropout(update))"),
            ),
            "Add `x` to the sublayer's output.": ("x + self.dropout(update)", "self.dropout(update)"),
            'Yours is always pre-norm. Compare `settings.norm` with "pre".': ("if self.pre_norm", "if True"),
            'Yours is always post-norm. Compare `settings.norm` with "pre".': ("if self.pre_norm", "if False"),
            "Pre-norm and post-norm are swapped.": ("if self.pre_norm", "if not self.pre_norm"),
            "Dropout must not touch the stream: apply it before the sum.": (
                *("x + self.dropout(update)", "self.dropout(x + update)"),
            ),
        },
    ),
    Piece(
        right=FeedForward,
        difficulty=1,
        minutes=10,
        attributes=("widen", "activation", "narrow"),
        task=r"""
            **`__init__`** makes two `nn.Linear` layers, with biases, and leaves their weights as PyTorch draws them.
            `self.widen` goes from $d_\text{model}$ (`settings.width`) to $d_\text{ff}$ (`settings.feed_forward`), and
            `self.narrow` goes back. `self.activation` is an `nn.ReLU()` or an `nn.GELU()`, as `settings.activation` is
            `"relu"` or `"gelu"`. It also makes dropout at the rate `settings.inner_dropout`.

            **`forward`** computes $\text{FFN}(x)$, with `self.activation` in the place of ReLU, and with dropout on the
            hidden units after the activation. `x` and the result are `[..., d_model]`. The residual connection and the
            LayerNorm are not part of this class.
        """,
        hints=[
            "`nn.Linear` acts on the last axis and adds its own bias, so you need no loop and no reshaping.",
            r"`forward` has four steps. Which two of them work on $d_\text{ff}$ numbers, and give as many back?",
        ],
        trial=_try_feed_forward,
        slips={
            "With no activation between them, the two layers act as one.": ("self.activation(hidden)", "hidden"),
            "Choose the activation by `settings.activation`.": ("[settings.activation]", '["relu"]'),
            "No activation follows `narrow`: the output may be negative.": (
                *("self.narrow(self.dropout(hidden))", "self.activation(self.narrow(self.dropout(hidden)))"),
            ),
            "Do not add `x`: `Residual` does that.": ("return self.narrow", "return x + self.narrow"),
            "Dropout acts on the hidden units, and not on the output.": (
                *("self.narrow(self.dropout(hidden))", "self.dropout(self.narrow(hidden))"),
            ),
            "The rate here is `settings.inner_dropout`.": ("settings.inner_dropout", "settings.dropout"),
            "The number of hidden units is `settings.feed_forward`.": ("settings.feed_forward", "4 * settings.width"),
        },
    ),
    Piece(
        right=EncoderLayer,
        difficulty=2,
        minutes=15,
        attributes=("self_attention", "feed_forward", "residuals"),
        task=f"""
            **`__init__`** makes `self.self_attention`, a `MultiHeadAttention(width, heads, dropout)` with
            `settings.width`, `settings.heads` and `settings.inner_dropout`; `self.feed_forward`, a `FeedForward`; and
            `self.residuals`, an `nn.ModuleList` of two separate `Residual`s. Leave their weights as they are drawn.

            **`forward`** takes `x`, `[batch, length, d_model]`, and returns the same shape. Self-attention comes first,
            inside `residuals[0]`, and the feed-forward network second, inside `residuals[1]`. The queries, keys and
            values all come from the tensor that the `Residual` hands to its sublayer. `mask` goes to the attention as
            it is, even if it is `None`. Remember that attention returns a pair, (output, weights).

            Call each part as `part(…)`, and not as `part.forward(…)`. {_NOT_READY_MADE}
        """,
        hints=[
            "The layer has no sum, LayerNorm or dropout of its own. Which class already does all three?",
            "Give a `Residual` a function, not a result. One that is defined inside `forward` can see `mask`.",
            "With pre-norm, that function's argument is not `x`. Which of the two should attention read?",
        ],
        trial=_try_encoder_layer,
        slips={
            "Attend over your inner function's argument, not over `x`: with pre-norm they differ.": (
                *("(h, h, h, mask)", "(x, x, x, mask)"),
            ),
            "The keys and values come from your inner function's argument too.": ("(h, h, h,", "(h, x, x,"),
            "Hand `mask` on to the attention.": ("h, mask)", "h)"),
            "Attention returns a pair. The sublayer's output is its first part.": ("mask)[0]", "mask)"),
            "Each sublayer has its own `Residual`: the second is `residuals[1]`.": ("residuals[1]", "residuals[0]"),
            "The feed-forward network reads the stream after attention: keep the first result.": (
                *("x = self.residuals[0]", "self.residuals[0]"),
            ),
            _INNER_RATE: ("settings.inner_dropout", "0.0"),
            _PLAIN_LIST: ("nn.ModuleList(", "list("),
        },
        forbidden=_READY_MADE,
    ),
    Piece(
        right=Encoder,
        difficulty=1,
        minutes=10,
        attributes=("embedding", "layers", "norm"),
        task=f"""
            **`__init__`** makes `self.embedding`, an `Embedding`; `self.layers`, an `nn.ModuleList` of
            `settings.encoder_layers` separate `EncoderLayer`s; and `self.norm`. That is an `nn.LayerNorm` if
            `settings.norm` is `"pre"`, and otherwise an `nn.Identity()`, which returns its input. Leave their weights
            as they are drawn.

            **`forward`** takes ids, `[batch, length]`, and returns `[batch, length, d_model]`. The stream starts as
            their embedding, goes through the layers in order, and ends with `self.norm`. Every layer gets `mask` as it
            is: the encoder makes no mask of its own.

            {_NOT_READY_MADE}
        """,
        hints=[
            "Each call of `EncoderLayer(…)` draws new weights. How many calls do you need?",
            "An `nn.ModuleList` cannot be called, but you can loop over it.",
        ],
        trial=_try_encoder,
        slips={
            **_STACK_SLIPS,
            "Hand `mask` on to every layer.": ("layer(x, mask)", "layer(x, None)"),
            "The number of layers is `settings.encoder_layers`.": ("encoder_layers", "decoder_layers"),
        },
        forbidden=_READY_MADE,
    ),
    Piece(
        right=DecoderLayer,
        difficulty=2,
        minutes=15,
        attributes=("self_attention", "cross_attention", "feed_forward", "residuals"),
        task=f"""
            **`__init__`** makes `self.self_attention` and `self.cross_attention`, two separate attention blocks like
            the encoder layer's, both with `settings.inner_dropout`; `self.feed_forward`; and `self.residuals`, an
            `nn.ModuleList` of three separate `Residual`s. Leave their weights as they are drawn.

            **`forward`** takes `x`, `[batch, target, d_model]`, and `memory`, `[batch, source, d_model]`. It returns
            the shape of `x`. Its sublayers run in this order, each inside the `Residual` with its number:

            0. Self-attention, under `mask`.
            1. Cross-attention, under `memory_mask`. The queries come from the tensor that the `Residual` hands to its
               sublayer. The keys and values come from `memory`, which this layer does not normalise.
            2. The feed-forward network.

            Either mask may be `None`. Call each part as `part(…)`, and not as `part.forward(…)`. {_NOT_READY_MADE}
        """,
        hints=[
            "Start from your `EncoderLayer`. What is new, and where does it go?",
            "Read the table's last row beside the arguments of attention: query, key, value and mask.",
            "A mask hides keys. In cross-attention, which sentence do the keys belong to?",
        ],
        trial=_try_decoder_layer,
        slips={
            "Cross-attention hides the source's padding: give it `memory_mask`.": ("memory, memory_mask)", "memory)"),
            "`mask` is the target's. Cross-attention takes `memory_mask`.": ("memory, memory_mask)", "memory, mask)"),
            "Without `mask`, self-attention sees the future.": ("(h, h, h, mask)", "(h, h, h)"),
            "The values come from `memory`, as the keys do.": ("(h, memory, memory,", "(h, memory, h,"),
            "The queries come from the decoder, and the keys and values from `memory`.": (
                *("(h, memory, memory,", "(memory, memory, h,"),
            ),
            "Take the queries from your inner function's argument, not from `x`: with pre-norm they differ.": (
                *("(h, memory,", "(x, memory,"),
            ),
            "Cross-attention has weights of its own: call `self.cross_attention`.": (
                *("self.cross_attention(", "self.self_attention("),
            ),
            "Each sublayer has its own `Residual`: the third is `residuals[2]`.": ("residuals[2]", "residuals[1]"),
            _PLAIN_LIST: ("nn.ModuleList(", "list("),
        },
        forbidden=_READY_MADE,
    ),
    Piece(
        right=Decoder,
        difficulty=1,
        minutes=5,
        attributes=("embedding", "layers", "norm"),
        task=f"""
            **`__init__`** makes `self.embedding`, `self.layers` and `self.norm` as `Encoder` does, but the layers are
            `settings.decoder_layers` separate `DecoderLayer`s.

            **`forward`** takes the target's ids, `[batch, target]`, and returns `[batch, target, d_model]`: vectors,
            and not yet logits. The stream starts as their embedding, goes through the layers in order, and ends with
            `self.norm`. Every layer gets the same `mask`, `memory` and `memory_mask`, as they are.

            {_NOT_READY_MADE}
        """,
        hints=["Start from your `Encoder`. Of a layer's four arguments, which one changes from layer to layer?"],
        trial=_try_decoder,
        slips={
            **_STACK_SLIPS,
            "Hand `memory_mask` on to every layer.": ("memory, memory_mask)", "memory, None)"),
            "The two masks are swapped.": ("(x, mask, memory, memory_mask)", "(x, memory_mask, memory, mask)"),
            "The number of layers is `settings.decoder_layers`.": ("decoder_layers", "encoder_layers"),
        },
        forbidden=_READY_MADE,
    ),
    Piece(
        right=Seq2Seq,
        difficulty=2,
        minutes=15,
        attributes=("settings", "encoder", "decoder", "output"),
        task=f"""
            **`__init__`** keeps `self.settings`. Then it makes, in this order, `self.encoder` for a vocabulary of
            `source_size` tokens, `self.decoder` for one of `target_size`, and `self.output`, an `nn.Linear` with a bias
            that gives one logit for each target token. If `settings.tie_output` is true, the output layer gives up its
            own `weight`, and uses the very parameter that holds the decoder's token vectors. Redraw no weights.

            `source` and `target` are ids, `[batch, source]` and `[batch, target]`, padded with 0. Make the masks of
            section 6's table from them, with `padding_mask` and `target_mask`.

            - **`encode`** returns the memory, `[batch, source, d_model]`.
            - **`decode`** reads `target` and the `memory` that it is given, and returns logits, with no softmax:
              `[batch, target, target_size]`. It needs `source` only for a mask.
            - **`forward`** does both, and returns the logits. It does not shift or shorten `target`.

            {_NOT_READY_MADE}
        """,
        hints=[
            "There are three kinds of attention, and so three masks to hand on. Which sentence is each made from?",
            "The token vectors are the `weight` of the `nn.Embedding` inside the decoder's `Embedding`.",
            "Tying copies nothing: afterwards, `is` must be true of the two. Which side of the `=` is replaced?",
        ],
        trial=_try_seq2seq,
        slips={
            "Return the logits, with no softmax.": ("self.output(states)", "self.output(states).softmax(-1)"),
            "Return the logits, with no log-softmax.": ("self.output(states)", "self.output(states).log_softmax(-1)"),
            "Apply `self.output` to the decoder's vectors.": ("self.output(states)", "states"),
            "The decoder can see the future: use `target_mask`.": ("target_mask(target)", "padding_mask(target)"),
            "Hide the target's padding too: use `target_mask`.": (
                *("target_mask(target)", "target_mask(target, pad=-1)"),
            ),
            "The encoder must not see the source's padding.": ("(source, padding_mask(source))", "(source, None)"),
            "The encoder sees both ways: it needs only `padding_mask`.": (
                *("(source, padding_mask(source))", "(source, target_mask(source))"),
            ),
            "Cross-attention must not see the source's padding.": ("memory, memory_mask)", "memory, None)"),
            "Cross-attention's keys are the source's, so make its mask from `source`.": (
                *("memory_mask = padding_mask(source)", "memory_mask = padding_mask(target)"),
            ),
        },
        forbidden=_READY_MADE,
    ),
]
