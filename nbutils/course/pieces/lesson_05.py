"""Lesson 05's pieces: greedy decoding, beam search, BLEU and the key-value cache."""

from typing import Any

import torch
from torch import Tensor

from nbutils.course.drawn import Draw
from nbutils.course.pieces import Piece
from nbutils.course.pieces.decoders import TableModel, drawn_model, drawn_source
from nbutils.text import SOS
from nbutils.transformer import MultiHeadAttention, causal_mask, padding_mask
from nbutils.transformer.cache import KeyValueCache
from nbutils.translation.decoding import beam_one, beam_search, extensions, greedy_batch, greedy_one, likeliest_next
from nbutils.translation.model import Seq2Seq
from nbutils.translation.scoring import bleu_by_hand

# The beam and α of each case. A large α rewards going on, so that the stopping rule decides the result.
_SEARCHES = [(3, 1.0), (3, 0), (2, 2.0), (2, 1.0), (3, 0.6), (2, 1.5), (9, 0.6), (1, 1.0), (4, 1.5), (5, 1.0)]
_BATCHED = "Run the decoder once at each step, on all the rows together, and stop when every sentence has ended."

# Advice that several searches share
_ENCODE_ONCE = "Run the encoder once, before the loop: the memory never changes."
_NO_SOS = "Leave `SOS` out of the result."
_NO_EOS = "Leave `EOS` out of the result."
_LAST = "Read the logits at the last position: only they predict a new token."
_SHORT = "You stop one token early: a translation may have as many tokens as its limit."
_OWN_LIMIT = "Each sentence has a length limit of its own."
_GREEDY = "These are greedy decoding's results. Does the beam really hold several different hypotheses?"
_NO_PENALTY = "Divide by T to the power α, in the scores and in the stopping rule. T is 1 after the first step."
_ALPHA = "Raise T to the power `alpha`, which need not be 1."
_COUNT = "T does not count `SOS`: it is 1 after the first step."
_FIRST = "The first to finish need not be the best. Go on while an open one, with its length penalty, scores higher."
_NO_STOP = "Apply the stopping rule after every step. With α > 0, a search that goes on can give another result."
_RAW_OPEN = "In the stopping rule, divide the open hypothesis's log-probability by the length penalty too."


def _is_ids(value: Any) -> bool:
    return isinstance(value, list) and all(type(token) is int for token in value)


def _try_likeliest(draw: Draw, answer: Any) -> None:
    model = drawn_model(draw)
    source = draw.tokens(2, draw.pick(3, 6, 12), 10)[:1]
    count = 9 if draw.number == 6 else draw.number % 4 + 1
    written = [SOS, *draw.integers(4, 6, draw.number % 5).tolist()]
    memory = model.encode(source)
    found = draw.call(answer, model, source, memory, count, written, see=False)
    plain = isinstance(found, dict) and _is_ids([*found]) and all(isinstance(each, float) for each in found.values())
    draw.require(plain, "Return a dictionary from Python ints to Python floats. `.tolist()` makes them from a tensor.")
    draw.see("the result", found)
    draw.see("the order of the keys", [*found], "Put the likeliest token first.")
    if draw.number == 1:
        draw.call(answer, model.to("meta"), source.to("meta"), memory.to("meta"), count, written, see=False)


def _search(draw: Draw, answer: Any, model: Seq2Seq, source: Tensor, most: int, advice: str, **options: Any) -> Any:
    """Call a search, which may run the decoder `most` times."""
    if isinstance(model, TableModel):
        model.expect(most, advice)
    return draw.call(answer, model, source, see=False, **options)


def _see_one(draw: Draw, found: Any, model: Seq2Seq) -> None:
    draw.require(_is_ids(found), "Return one list of Python ints. `int(…)` and `.tolist()` make them from a tensor.")
    draw.see("the result", found)
    draw.require(getattr(model, "encodes", 1) == 1, _ENCODE_ONCE)


def _see_many(draw: Draw, found: Any, source: Tensor) -> None:
    fits = isinstance(found, list) and len(found) == len(source) and all(map(_is_ids, found))
    draw.require(fits, "Return a list that holds one list of Python ints for each sentence.")
    draw.see("the result", found)


def _try_greedy_one(draw: Draw, answer: Any) -> None:
    model = drawn_model(draw)
    for source in drawn_source(draw, model, draw.pick(2, 3, 2)).split(1):
        _see_one(draw, _search(draw, answer, model, source, 100, "The loop does not end."), model)


def _try_greedy_batch(draw: Draw, answer: Any) -> None:
    model = drawn_model(draw)
    source = drawn_source(draw, model, 1 if draw.number == 7 else draw.pick((3, 5), 12, 32))
    found = _search(draw, answer, model, source, model.settings.max_length + 1, _BATCHED)
    _see_many(draw, found, source)
    draw.require(getattr(model, "decodes", 0) <= max(map(len, found)) + 2, _BATCHED)
    draw.require(getattr(model, "encodes", 1) == 1, _ENCODE_ONCE)


def _try_beam_one(draw: Draw, answer: Any) -> None:
    model, (beam, alpha) = drawn_model(draw), _SEARCHES[draw.number]
    options = {"beam": beam, "alpha": alpha} if draw.size < 2 else {}  # the defaults
    most, advice = 3 * beam * model.settings.max_length, "Prune at every step: only `beam` extensions go on."
    for source in drawn_source(draw, model, 3 if draw.number == 3 else draw.pick(2, 1), beam, alpha).split(1):
        _see_one(draw, _search(draw, answer, model, source, most, advice, **options), model)


def _try_beam_search(draw: Draw, answer: Any) -> None:
    model, (beam, alpha) = drawn_model(draw), _SEARCHES[draw.number]
    options = {"beam": beam, "alpha": alpha} if draw.size < 2 else {}  # the defaults
    source = drawn_source(draw, model, {6: 2, 7: 1}.get(draw.number, draw.pick((3, 4), 10, 6)), beam, alpha)
    _see_many(draw, _search(draw, answer, model, source, model.settings.max_length + 1, _BATCHED, **options), source)


def _try_extensions(draw: Draw, answer: Any) -> None:
    parents, children = 1 if draw.number == 3 else draw.pick(2, (3, 5), 10), draw.pick(2, (3, 5), 10)
    tokens: list[Any] = [*"abcdefghijkl"] if draw.number % 3 == 1 else [*range(4, 16)]
    totals = iter(draw.random.sample(range(30, 40 + 2 * parents * children), parents * (children + 1)))  # no ties
    hypotheses, offers = [], {}
    for number, token in enumerate(draw.random.sample(tokens, parents)):
        log_p, written = -draw.random.randint(1, 28) / 10 - number / 100, [token, tokens[0]]
        hypotheses.append((log_p, written))
        offered = draw.random.sample(tokens, children + number % 2)
        offers[tuple(written)] = {each: -next(totals) / 10 - log_p for each in offered}

    def predict(written: Any) -> dict[Any, float]:
        known = isinstance(written, list) and tuple(written) in offers
        draw.require(known, "Call `predict` on a hypothesis's whole list of tokens, as it was given to you.")
        return dict(offers[tuple(written)])

    found = draw.call(answer, hypotheses, predict, see=False)  # so that a changed parent is named first
    draw.see("the result", found)
    lists = isinstance(found, list) and all(isinstance(pair[-1], list) for pair in found)
    draw.require(lists, "Return a list of pairs, each with its tokens in a list.")


def _try_bleu(draw: Draw, answer: Any) -> None:
    words = "abcd" if draw.size == 0 else "abcdefghijklmnopqrstuvwxyz"
    count = 1 if draw.number < 2 else draw.pick(2, (3, 8), 100)
    references = [draw.random.choices(words, k=draw.pick((7, 9), (5, 15))) for _ in range(count)]
    outputs = []
    for reference in references:  # a right beginning, and then a wrong word and a repeat
        output = [*reference[: draw.random.randint(4, 5)], "?"]
        outputs.append(output + (2 * reference[-3:] if draw.number % 2 else []))
    if draw.number in (4, 7):  # too short to have every n-gram
        outputs.append(references[0][:2] if draw.number == 4 else [])
        references.append(references[0])
    draw.call(answer, outputs, references)
    if draw.number == 5:
        for cut in ([*references[0][:3], "?"], references[0][:3], []):
            draw.call(answer, [cut], references[:1])


@torch.no_grad()
def _try_cache(draw: Draw, answer: Any) -> None:
    heads, d_k, batch = draw.pick(2, (1, 3), 8), draw.pick((2, 3), (4, 5), 8), draw.pick(2, 3, 4)
    width, length = heads * d_k, draw.pick(3, (4, 5), 10)
    block = draw.load(MultiHeadAttention(width, heads))
    x, mask = draw.randn(batch, length, width), padding_mask(draw.tokens(batch, length, 9))
    start = 0 if draw.number % 2 else length - 1  # self-attention starts empty

    def see_stored(advice: str) -> None:
        for name in ("keys", "values", "mask"):
            draw.see(f"`self.{name}`", getattr(cache, name), advice)

    cache = draw.build(answer, block, x[:, :start], mask[..., :start])
    see_stored("")
    draw.call(cache.project, x)
    if start:
        draw.call(cache.attend, draw.randn(batch, 2, width))
    for position in range(start, min(start + 2, length)):
        draw.call(cache.add_and_attend, x[:, position, None], mask=mask[..., position, None])
    see_stored("Store the new keys, values and mask after the old ones.")
    rows = torch.tensor([batch - 1, 0, 0] if draw.number % 3 else [1])
    draw.call(cache.keep, rows, see=False)
    see_stored("`keep` takes these rows of the keys, the values and the mask, in the order given.")
    draw.call(cache.attend, draw.randn(len(rows), 1, width))

    if draw.number in (1, 8):  # as lesson 11 uses it: several tokens at once, and a mask with a row for each
        cache = draw.build(answer, block, x[:1, :0], mask[:1])
        whole = draw.randn(1, heads, length, length).masked_fill(~causal_mask(length), -1e9)
        for first, end in ((0, 1), (1, length)):
            cache.mask = whole[:, :, first:end, :first]
            draw.call(cache.add_and_attend, x[:1, first:end], mask=whole[:, :, first:end, first:end])


PIECES = [
    Piece(
        right=likeliest_next,
        difficulty=1,
        minutes=10,
        task="""
            `source` is one sentence, `[1, source]`, and `memory` is what the encoder made of it. `written` is a list
            of the ids so far, with `SOS` first. Leave that list as it is.

            Run the decoder once, with its input on `source.device`. Return a dictionary of the `count` likeliest next
            tokens, with the likeliest first. Each key is an id, as a Python `int`. Each value is that token's
            log-probability over the *whole* vocabulary, as a Python `float`. If `count` is larger than the vocabulary,
            return every token.
        """,
        hints=[
            "The cell above does this step for `[SOS]` alone. What must change for a longer list?",
            "The logits are `[1, target, vocabulary]`. Which position predicts a token that is not yet written?",
            "`topk` returns the values and their indices, largest first. `.tolist()` turns each into Python numbers.",
        ],
        trial=_try_likeliest,
        slips={
            _LAST: ("logits[0, -1]", "logits[0, 0]"),
            "Those are logits. Turn them into log-probabilities.": (".log_softmax(dim=-1)", ""),
            "Those are probabilities. Return their natural logarithms.": (".log_softmax(", ".softmax("),
            "Take `log_softmax` over the whole vocabulary, before you choose the best.": (
                *(".log_softmax(dim=-1)", "", "best.values.tolist()", "best.values.log_softmax(-1).tolist()"),
            ),
            "The decoder must read all of `written`, not only its last token.": ("[written]", "[written[-1:]]"),
        },
    ),
    Piece(
        right=greedy_one,
        difficulty=1,
        minutes=10,
        task="""
            `source` is one sentence, `[1, source]`. Run the encoder once. Then start from `SOS`, and add the likeliest
            next token again and again. Stop when that token is `EOS`, or when you have written as many tokens after
            `SOS` as `length_limits(model, source)` allows.

            Return the ids as a list of Python `int`s, without `SOS` and `EOS`. The list may be empty. Make any new
            tensor on `source.device`. You may call `likeliest_next`, but none of the package's searches.
        """,
        hints=[
            "The loop that drew the picture is nearly this. It lacks the two ways to stop.",
            "`length_limits` gives a tensor with one number in it, and `int` takes that out.",
            "A translation that reaches the limit has no `EOS`. Does your last line still return all its tokens?",
        ],
        trial=_try_greedy_one,
        slips={
            _NO_SOS: ("written[1:]", "written"),
            _NO_EOS: ("break", "return [*written[1:], EOS]"),
            _LAST: ("logits[0, -1]", "logits[0, 0]"),
            _SHORT: ("range(limit)", "range(limit - 1)"),
            "Stop as soon as the model chooses `EOS`.": ("token == EOS", "False"),
            "Take the limit from `length_limits`: it depends on the sentence, and leaves out padding.": (
                *("int(length_limits(model, source))", "model.settings.max_length"),
            ),
            "The decoder must read every token so far, not only the newest.": ("[written]", "[written[-1:]]"),
        },
        forbidden=("greedy_batch", "greedy_cached", "beam_one", "beam_search"),
    ),
    Piece(
        right=extensions,
        difficulty=1,
        minutes=10,
        task="""
            `hypotheses` is a list of pairs, `(log-probability, tokens)`. For a list of tokens, `predict(tokens)` gives
            a dictionary from each next token to its log-probability. A token may be an id or a string.

            Return one list of pairs of the same kind: every hypothesis, extended by every token that `predict` offers
            for it. Sort it with the highest log-probability first; equal ones may come in any order. Prune nothing,
            and leave `hypotheses` and the lists in it as they are.
        """,
        hints=[
            "Work out step 2 of the table above by hand. What do you need from the parent, and what from `predict`?",
            "Several extensions share one parent, so each needs a new list. `append` changes a list; `+` makes one.",
            "Python compares pairs by their first parts. Which end does `sorted` put first?",
        ],
        trial=_try_extensions,
        slips={
            "Add the parent's log-probability to the token's.": ("log_p + token_log_p", "token_log_p"),
            "Logarithms are added, not multiplied.": ("log_p + token_log_p", "log_p * token_log_p"),
            "The best comes first, and the best is the one nearest to 0.": (", reverse=True", ""),
            "Sort all the extensions together.": ("sorted(candidates, reverse=True)", "candidates"),
            "An extension holds its parent's tokens, and then the new one.": ("[*written, token]", "[token]"),
            "Each pair has its log-probability first, and its tokens second.": (
                *("sorted(candidates, reverse=True)", "[pair[::-1] for pair in sorted(candidates, reverse=True)]"),
            ),
        },
    ),
    Piece(
        right=beam_one,
        difficulty=3,
        minutes=25,
        task=r"""
            `source` is one sentence, `[1, source]`. Run the encoder once, and start with one open hypothesis,
            `(0.0, [SOS])`. At step $T$ = 1, 2, …:

            1. Keep the best `beam` of all the extensions of the open hypotheses, or all of them if there are fewer.
               Those that end in `EOS` count among the `beam`.
            2. A kept hypothesis is finished if it ends in `EOS`, or if $T$ has reached
               `length_limits(model, source)`. Its score is its log-probability divided by $T^\alpha$. The other kept
               hypotheses are the open ones of the next step, which again keeps `beam` extensions.
            3. Stop if none is open. Stop also if the best open log-probability, divided by $T^\alpha$, is no higher
               than the best score of all that have finished so far.

            Return the ids of the finished hypothesis with the highest score, as a list of Python `int`s, without `SOS`
            and `EOS`. You may call `likeliest_next`, `extensions` and `partial`, but not the package's `beam_search`.
        """,
        hints=[
            "Keep two lists. The open hypotheses hold log-probabilities, and the finished ones hold scores.",
            "`extensions` wants a function of the tokens alone. Which arguments of `likeliest_next` never change?",
            "The list of open hypotheses is made anew at each step. The list of finished ones only grows.",
            "Either list can be empty when you test whether to stop. And one that ends at the limit has no `EOS`.",
        ],
        trial=_try_beam_one,
        slips={
            _NO_SOS: ("written[1:", "written[0:"),
            _NO_EOS: ("written[1:-1]", "written[1:]"),
            _GREEDY: ("[:beam]", "[:1]"),
            _NO_PENALTY: ("length**alpha", "1"),
            _ALPHA: ("length**alpha", "length"),
            _COUNT: ("length**alpha", "(length + 1) ** alpha"),
            _FIRST: ("best_open / penalty <= best_finished", "finished"),
            _NO_STOP: ("best_open / penalty <= best_finished", "not hypotheses"),
            _RAW_OPEN: ("best_open / penalty", "best_open"),
            "A hypothesis that ends at the limit has no `EOS`: keep its last token.": (
                "written[1:])",
                "written[1:-1])",
            ),
            "The best score is the highest, which is the one nearest to 0.": ("= max(finished)", "= min(finished)"),
        },
        forbidden=("beam_search",),
    ),
    Piece(
        right=bleu_by_hand,
        difficulty=2,
        minutes=15,
        task="""
            `outputs` and `references` are lists of sentences, and each sentence is a list of words. Output $i$ is
            compared with reference $i$ alone. Return the BLEU of all the sentences together, from 0 to 100.

            Clip the matches within each sentence. Then add up the matches, the outputs' n-grams and the lengths over
            all the sentences, and use the formula once. A sentence may be empty, or shorter than $n$. If some $n$ from
            1 to 4 has no match in any sentence, return 0.

            You may use `ngrams`, `Counter` and `math`, but not sacreBLEU.
        """,
        hints=[
            "Begin with one $n$ and one sentence. Can you get the 4 and the 7 of $p_2 = 4/7$ from `ngrams`?",
            "Each $n$ needs two running totals. Divide them only when every sentence has been counted.",
            "Deal with the case of no matches before you divide by anything: $c$ can be 0 too.",
        ],
        trial=_try_bleu,
        slips={
            "BLEU runs from 0 to 100: multiply by 100.": ("100 * ", ""),
            "Multiply by the brevity penalty.": ("100 * brevity_penalty", "100"),
            "The brevity penalty is never above 1: a long output gets no reward.": ("min(1.0, ", "("),
            "The exponent is 1 − r/c, with the references' length on top.": ("r / c", "c / r"),
            "Clip: an n-gram matches only as many times as the reference has it.": (
                *("clipped.total()", "sum(counts[gram] for gram in clipped)"),
            ),
            "An n-gram that both sentences have twice matches twice.": ("clipped.total()", "len(clipped)"),
            "A precision divides by the number of the output's n-grams, not the reference's.": (
                *("counts.total()", "ngrams(reference, n).total()"),
            ),
            "Take the geometric mean of the precisions, not the ordinary one.": (
                *("math.prod(precisions) ** (1 / 4)", "sum(precisions) / 4"),
            ),
            "Take the fourth root of the precisions' product.": (" ** (1 / 4)", ""),
            "Use n = 1, 2, 3 and 4. `range(1, 4)` stops at 3.": ("(1, 2, 3, 4)", "(1, 2, 3)"),
            "A sentence that is shorter than n has 0 n-grams, and never a negative number of them.": (
                *("counts.total()", "len(output) - n + 1"),
            ),
            "Do not average the sentences' scores. Add up their counts, and use the formula once.": (
                "    precisions = []",
                "    if len(outputs) > 1:\n"
                "        return sum(bleu_by_hand([o], [r]) for o, r in zip(outputs, references)) / len(outputs)\n"
                "    precisions = []",
            ),
            "Return 0 when some n has no matches, before you divide.": ("matched == 0", "False"),
        },
        forbidden=("corpus_bleu", "sentence_bleu", "corpus_score", "sentence_score", "compute_bleu"),
    ),
    Piece(
        right=greedy_batch,
        difficulty=2,
        minutes=15,
        task="""
            `source` is `[batch, source]`, padded on the right. Return a list that holds, for each sentence in order,
            what `greedy_one` would give: a list of Python `int`s, without `SOS` and `EOS`, and no longer than that
            sentence's own entry in `length_limits(model, source)`.

            Run the encoder once. At each step, call `model.decode` once, on all the rows together. Stop as soon as
            every sentence has ended, and never give the decoder more positions than the largest limit. Make new
            tensors on `source.device`. You may call `until_eos`, but not `greedy_one` or any other search.
        """,
        hints=[
            "Start from `greedy_one`, and write the shape that each of its values has for a batch.",
            "The new tokens are `[batch]`. `torch.cat` needs them as a column, `[batch, 1]`.",
            "A row has ended if it holds `EOS` anywhere, not only in its newest column.",
            "Comparing the step's number with the limits gives one boolean for each row. May a row write at that step?",
        ],
        trial=_try_greedy_batch,
        slips={
            _NO_SOS: ("written[:, 1:]", "written"),
            _LAST: ("logits[:, -1]", "logits[:, 0]"),
            _OWN_LIMIT: ("length > limits", "length > limits.max()"),
            _SHORT: ("length > limits", "length >= limits"),
            "Go on until all the rows have ended, not just one.": ("finished.all()", "finished.any()"),
            "Cut each row before its first `EOS`.": ("until_eos(written[:, 1:])", "written[:, 1:].tolist()"),
        },
        forbidden=("greedy_one", "greedy_cached", "beam_one", "beam_search"),
    ),
    Piece(
        right=KeyValueCache,
        difficulty=2,
        minutes=20,
        attributes=("keys", "values", "mask"),
        task="""
            `block` is a `MultiHeadAttention`, with `block.heads` heads. Every `x` is `[batch, length, d_model]`. Use
            the block's four projections, with `split_heads`, `attention_weights` and `join_heads`. Do not call the
            block itself, or PyTorch's attention. This is inference, so there is no dropout.

            - **`__init__`** keeps `block`. It stores the keys and values of `x` in `self.keys` and `self.values`, each
              `[batch, heads, key, d_k]`, and `mask` in `self.mask`. The length of `x` may be 0.
            - **`project`** returns the keys of `x` and then its values, in that shape. It stores nothing.
            - **`attend`** returns the block's output for the queries of `x`, `[batch, length, d_model]`, without the
              weights. They attend over all the stored keys and values, under `self.mask`. It stores nothing.
            - **`add_and_attend`** puts the keys, values and `mask` of `x` after the stored ones, and then returns what
              `attend` gives. `x` may hold more than one token.
            - **`keep`** takes a tensor of row numbers. All that is stored then has these rows, in this order. A row may
              be named twice, or not at all.

            Here a mask is `[batch, 1, 1, key]`, but later lessons use other kinds. So rely only on its first axis being
            the batch, and its last the keys.
        """,
        hints=[
            "Look at `MultiHeadAttention.forward`. Which of its lines belong in `project`, and which in `attend`?",
            "Three of the methods need the block, so `__init__` must keep it too.",
            "Write the shapes of the keys and of the mask side by side. The key axis is not the same axis in both.",
            "Indexing with a tensor of row numbers picks those rows, in that order, and with repeats.",
        ],
        trial=_try_cache,
        slips={
            "The values have a projection of their own.": ("self.block.value(x)", "self.block.key(x)"),
            "Make the queries with `block.query`.": ("self.block.query(x)", "x"),
            "Hand `self.mask` on to `attention_weights`.": ("self.keys, self.mask)", "self.keys)"),
            "Apply `block.output` after joining the heads.": ("self.block.output(join", "(join"),
            "Store the new key and value first, and attend afterwards: a token attends to itself too.": (
                *("k, v = self.project(x)", "k, v = self.project(x); y = self.attend(x)"),
                *("return self.attend(x)", "return y"),
            ),
            "The new keys and values go after the old ones.": (
                *("[self.keys, k]", "[k, self.keys]", "[self.values, v]", "[v, self.values]"),
            ),
            "The mask must grow with the keys.": ("torch.cat([self.mask, mask], dim=3)", "mask"),
            "The keys are the mask's last axis: join the masks along that one.": ("dim=3", "dim=2"),
            "`keep` must pick the rows of the mask too.": ("self.mask.index_select(0, rows)", "self.mask"),
        },
        forbidden=("MultiHeadAttention", "scaled_dot_product_attention", "multi_head_attention_forward"),
    ),
    Piece(
        right=beam_search,
        difficulty=3,
        minutes=60,
        task=r"""
            `source` is `[batch, source]`, padded on the right. Return a list that holds, for each sentence in order,
            what `beam_one` would give: a list of Python `int`s, without `SOS` and `EOS`. Do not call `beam_one`: each
            step must run the decoder just once, on the hypotheses of all the sentences together.

            `CachedDecoder` runs the decoder for you. Its tensors, like yours, are on `source.device`.

            | Call | What it does |
            |---|---|
            | `decoder = CachedDecoder(model, source)` | Encodes. It has one row for each sentence, with no past. |
            | `decoder.step(tokens)` | Reads each row's newest id, `[rows]`. Gives logits, `[rows, vocabulary]`. |
            | `decoder.position` | The number of steps so far. |
            | `decoder.keep(rows)` | Takes a tensor of row numbers. New row $i$ gets the past of old row `rows[i]`. |

            `keep` may repeat rows and drop rows, so it is also how one row becomes `beam` rows. Each sentence starts
            with one hypothesis, `SOS`, of log-probability 0. At step $T$ = 1, 2, …:

            1. **Extend.** An extension's log-probability is its parent's plus its token's.
            2. **Prune.** Each sentence keeps the best `beam` extensions of its own open hypotheses, or all of them if
               there are fewer: `beam` may be larger than the vocabulary. Those that end in `EOS` count among them.
            3. **Set the finished ones aside.** A kept hypothesis is finished if it ends in `EOS`, or if $T$ has reached
               its sentence's entry in `length_limits(model, source)`. Its score is its log-probability divided by
               $T^\alpha$. It is never extended.
            4. **Stop or go on.** A sentence stops if it has no open hypothesis, or if its best open log-probability,
               divided by $T^\alpha$, is no higher than its best finished score. Its result is then fixed: the
               finished hypothesis with the highest score. Each hypothesis that goes on needs its parent's past in
               the decoder.

            Return when every sentence has stopped. You may keep the hypotheses in tensors, as described above, or in
            Python lists, which is slower but easier. You may call `until_eos`.
        """,
        hints=[
            "Make it work for one sentence first, and compare it with `beam_one`. Then try two of different lengths.",
            "With lists: note, for each row of the decoder, its sentence, its log-probability and its tokens. An "
            "extension must also remember which row was its parent.",
            "With tensors: view the totals as `[sentences, hypotheses × vocabulary]` for `topk`. A sentence has one "
            "hypothesis at the first step and more later, so read that number from a shape.",
            "A parent's number within its sentence is not yet its row in the decoder. Likewise, once a sentence has "
            "left, a place in your tensors is no longer a sentence's number in `source`.",
            "After each step, print every row's sentence, tokens and parent. Are those parents what `keep` is given?",
        ],
        trial=_try_beam_search,
        slips={
            _NO_SOS: ("None, 1:]", "None, :]"),
            _NO_EOS: ("(written,) = until_eos(hypotheses[i, j, None, 1:])", "written = hypotheses[i, j, 1:].tolist()"),
            _GREEDY: ("min(beam, totals.size(1))", "1"),
            _NO_PENALTY: ("decoder.position**alpha", "1"),
            _ALPHA: ("decoder.position**alpha", "decoder.position"),
            _COUNT: ("decoder.position**alpha", "(decoder.position + 1) ** alpha"),
            _FIRST: ("best_open / penalty > log_p.new_tensor(to_beat)", "log_p.new_tensor(to_beat).isinf()"),
            _NO_STOP: ("best_open / penalty > log_p.new_tensor(to_beat)", "best_open.isfinite()"),
            _RAW_OPEN: ("best_open / penalty", "best_open"),
            _OWN_LIMIT: ("limits[alive, None]", "limits.max()"),
            "The decoder gives logits. Turn them into log-probabilities before you add.": (".log_softmax(dim=-1)", ""),
            "A parent's row is its number within its sentence, plus that sentence's first row.": ("first_rows + ", ""),
            "Give `decoder.keep` the parents' rows at every step, or each hypothesis attends to another's past.": (
                "keep(parents[going_on]",
                "keep((first_rows + torch.arange(parents.size(1)) % (len(rows) // len(parents)))[going_on]",
            ),
            "Join each new token on to its parent's tokens, which may be in another row.": (
                "rows[parents]",
                "rows[first_rows + torch.arange(parents.size(1)) % hypotheses.size(1)]",
            ),
        },
        forbidden=("beam_one",),
    ),
]
