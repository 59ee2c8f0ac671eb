"""Lesson 01's pieces: the vocabulary, byte-pair encoding and padding."""

from collections import Counter
from typing import Any, NoReturn

import torch

from nbutils.course.drawn import Draw
from nbutils.course.guards import Refused
from nbutils.course.pieces import Piece
from nbutils.text.batching import pad
from nbutils.text.bpe import apply_merges, count_pairs, learn_merges, merge
from nbutils.text.vocabulary import build_vocabulary


class _OnlyLookedUp(dict[str, int]):
    def _refuse(self) -> NoReturn:
        raise Refused("Look the unit's pairs up in `ranks`. To go through all the ranks for every unit is too slow.")

    __iter__ = values = items = _refuse

    def keys(self) -> Any:
        return self  # `pair in ranks.keys()` is a look-up too


def _word(draw: Draw, shortest: int, longest: int) -> str:
    """Of so few letters that pairs come again, and counts tie."""
    return "".join(draw.random.choices("oab▁k书"[: draw.pick(3, 4, 6)], k=draw.random.randint(shortest, longest)))


def _unit_counts(draw: Draw) -> Counter[str]:
    units = [_word(draw, 2, draw.pick(4, 7, 10)) for _ in range(draw.pick(3, 12, 200))]
    edges = [["oooo"], ["k"], ["abab"]][draw.number % 3]
    return Counter({unit: draw.random.randint(1, 4) for unit in units + edges})


def _cut(draw: Draw, word: str) -> list[str]:
    starts = [0, *(place for place in range(1, len(word)) if draw.random.random() < 0.7)]
    return [word[start:end] for start, end in zip(starts, [*starts[1:], None], strict=True)]


def _try_vocabulary(draw: Draw, answer: Any) -> None:
    def see(made: Any) -> None:
        draw.require(hasattr(made, "tokens") and hasattr(made, "encode"), "Return a `Vocabulary`.")
        draw.see("the list of tokens", made.tokens)

    words = [f"w{number}" for number in range(draw.pick(5, 30, 9000))] if draw.size else ["we", "i", "a", ".", "read"]
    sentences = [draw.random.choices(words, k=draw.pick((2, 4), (0, 9), 12)) for _ in range(draw.pick(3, 20, 1500))]
    if draw.size < 2:
        see(draw.call(answer, sentences, see=False))
        see(draw.call(answer, sentences, see=False, min_count=[1, 3][draw.number % 2]))
    # Later lessons count this many tokens. A way whose time grows with their square runs into the check's limit.
    many = sentences * draw.pick(1, 1, 40)
    with draw.watching(f"build_vocabulary(a generator of {len(many)} sentences, 1)"):
        made = answer((sentence for sentence in many), 1)
    draw.require(len(made) > 4, "`sentences` may be a generator, which is empty once it has been read. Read it once.")
    see(made)


def _try_merge(draw: Draw, answer: Any) -> None:
    edges = [("b o o k", "oo"), ("o o o", "oo"), ("a b k a b", "ab"), ("bo o b oo", "boo"), ("b o o k", "boo")]
    cases = [(spelt.split(), joined) for spelt, joined in [*edges, ("k", "oo")][draw.number : draw.number + 1]]
    for _ in range(draw.pick(2, 8, 50)):
        pieces = _cut(draw, _word(draw, 3, draw.pick(6, 12, 40)))
        start = draw.random.randrange(max(1, len(pieces) - 1))
        cases.append((pieces, "".join([*pieces, "k"][start : start + 2])))
    for pieces, joined in cases:
        draw.require(isinstance(draw.call(answer, pieces, joined), list), "Return a list.")


def _try_count(draw: Draw, answer: Any) -> None:
    counts = _unit_counts(draw)
    spelling = {unit: _cut(draw, unit) if draw.number % 2 else list(unit) for unit in counts}
    pairs = draw.call(answer, spelling, counts)
    draw.require(isinstance(pairs, Counter), "Return a `Counter`: later cells call its `most_common`.")
    draw.see("the order of the keys", list(pairs), "Add the pairs as you meet them: that order breaks ties.")


def _try_learn(draw: Draw, answer: Any) -> None:
    merge_count = [3, 4, 30, 2, 0, 5][draw.number] if not draw.size else draw.pick(0, (8, 15), 40)
    draw.require(isinstance(draw.call(answer, _unit_counts(draw), merge_count), list), "Return a list.")


def _try_apply(draw: Draw, answer: Any) -> None:
    edges = [("book", "oo ook"), ("abo", "bo ab"), ("abo", "ab bo"), ("ooo", "oo"), ("abok", "abo bo"), ("k", "oo")]
    cases = [(unit, tokens.split()) for unit, tokens in edges[draw.number : draw.number + 1]]
    # Not in an order that learning would give: a tokenizer's vocabulary also has letters, and tokens added later.
    tokens = list(dict.fromkeys(_word(draw, 1, draw.pick(3, 3, 5)) for _ in range(draw.pick(7, 40, 4000))))
    cases += [(_word(draw, 2, draw.pick(6, 12, 30)), tokens) for _ in range(draw.pick(2, 6, 40))]
    for unit, merges in cases:
        ranks = {token: rank for rank, token in enumerate(merges)}
        if draw.size < 2:
            draw.call(answer, unit, ranks)
        with draw.watching(f"apply_merges({unit!r}, ranks={'{…}' if draw.size else ranks})"):
            pieces = answer(unit, ranks=_OnlyLookedUp(ranks))
        draw.see("the result", pieces)
        draw.require(isinstance(pieces, list), "Return a list.")


def _try_pad(draw: Draw, answer: Any) -> None:
    rows, longest = draw.pick((2, 3), (1, 9), 128), draw.pick((3, 4), (1, 20), 60)
    sentences = [[number for number in row if number] for row in draw.tokens(rows, longest, 50).tolist()]
    draw.call(answer, sentences[:: (-1) ** draw.number])
    draw.call(answer, ([0, 0, 1], [0, 1, 1, 1, 0], [1]))  # as BERT's segments come
    elsewhere = draw.call(answer, [[2, 3], [2]], torch.device("meta"), see=False)
    draw.require(elsewhere.is_meta, "Make it on the `device` that is given, or it cannot be used on a GPU.")


PIECES = [
    Piece(
        right=build_vocabulary,
        difficulty=1,
        minutes=10,
        task="""
            Each of the `sentences` is a list of tokens. Return a `Vocabulary` of the tokens that occur at least
            `min_count` times in all, commonest first. Of tokens with equal counts, the one that was met first comes
            first. `Vocabulary` adds the special tokens itself.

            `sentences` may be a generator, so you can go through it only once. Later lessons will give you nearly a
            million tokens: count them as you go, and do not search or copy a long list again for each one.
        """,
        hints=[
            "There are three steps: count, put in order, and leave out the rare ones.",
            "A `Counter` is a dictionary of counts. Read `help(Counter.update)` and `help(Counter.most_common)`.",
        ],
        trial=_try_vocabulary,
        slips={
            "A token that is seen exactly `min_count` times is kept.": (">= min_count", "> min_count"),
            "Leave out the tokens that are seen fewer than `min_count` times.": (">= min_count", ">= 1"),
            "Use the argument `min_count`, which need not be 2.": (">= min_count", ">= 2"),
            "Put the commonest token first.": ("counts.most_common()", "counts.items()"),
            "Tokens with equal counts stay in the order in which they were met, not in that of the alphabet.": (
                *("counts.most_common()", "sorted(counts.items(), key=lambda item: (-item[1], item[0]))"),
            ),
            "Count a token each time that it occurs, even twice in one sentence.": (
                *("update(sentence)", "update(list(dict.fromkeys(sentence)))"),
            ),
        },
        forbidden=("build_vocab", "build_vocab_from_iterator"),
    ),
    Piece(
        right=count_pairs,
        difficulty=1,
        minutes=10,
        task=r"""
            `spelling` gives each unit's present pieces, as in `{"book": ["b", "oo", "k"]}`, and `unit_counts` says how
            often each unit occurs. Return a `Counter` with $\mathrm{count}(a, b)$ for every pair of neighbours. A
            pair's key is the string that it would make: `"boo"` for b + oo. Pairs may overlap, so o o o has the pair
            `"oo"` twice. No pair crosses from one unit to the next.

            Add the pairs in the order in which you meet them: unit by unit, and from left to right. That order will
            break ties. Change neither argument.
        """,
        hints=[
            "Print `list(pairwise(['b', 'oo', 'k']))`.",
            "A `Counter` gives 0 for a key that it does not have yet. How much should one pair in 'book' add to it?",
        ],
        trial=_try_count,
        slips={
            "A pair counts as often as its unit occurs, not once.": ("+= unit_counts[unit]", "+= 1"),
            "Add to a pair's count: other units may have the same pair.": ("+= unit_counts", "= unit_counts"),
            "A pair's key is one string, not a tuple.": ("[left + right]", "[left, right]"),
            "Take the neighbours from the unit's pieces, not from its characters.": ("(pieces)", "(unit)"),
            "The last pair of each unit is missing.": ("pairwise(pieces)", "pairwise(pieces[:-1])"),
            "Pairs overlap: a, b, c has both (a, b) and (b, c).": ("pairwise(pieces)", "[*pairwise(pieces)][::2]"),
        },
    ),
    Piece(
        right=merge,
        difficulty=2,
        minutes=10,
        task="""
            `pieces` is the spelling of one unit, such as `["b", "o", "o", "k"]`, and `joined` is a new token, such as
            `"oo"`. Return a new list, in which every two neighbours that together spell `joined` have become that one
            token. Leave `pieces` as it was.

            Go from left to right, and use each piece only once: `["o", "o", "o"]` becomes `["oo", "o"]`. Any two
            neighbours count, so both b + oo and bo + o spell `"boo"`. Three pieces are never joined.
        """,
        hints=[
            "Build the result from an empty list. Deleting from a list while you loop over it skips items.",
            "After a join you have used two pieces, and otherwise one. How will your loop know where to go on?",
            "Try your loop on paper with a unit of one piece, and with a pair at the very end.",
        ],
        trial=_try_merge,
        slips={
            "Join the pair wherever it occurs, not only the first time.": (
                *("if merged and", "if merged and joined not in merged and"),
            ),
            "The joined token takes the place of both pieces.": ("merged[-1] = joined", "merged[-1:] = joined, piece"),
            "Go from left to right: where two pairs overlap, the left one is joined.": (
                *("in pieces:", "in pieces[::-1]:", "merged[-1] + piece", "piece + merged[-1]"),
                *("return merged", "return merged[::-1]"),
            ),
            "The last piece is lost when it is not part of a pair.": (
                *("return merged", "return merged[:-1] if merged[-1] == pieces[-1] else merged"),
            ),
            "A piece may have more than one character: compare the two neighbours, joined, with `joined`.": (
                *("merged[-1] + piece == joined", "(merged[-1], piece) == (joined[0], joined[1])"),
            ),
        },
    ),
    Piece(
        right=learn_merges,
        difficulty=2,
        minutes=15,
        task="""
            Run byte-pair encoding on the units of `unit_counts`, which start as single characters. Return the list of
            the new tokens, in the order in which they were made. Make `merge_count` of them, or stop sooner if no unit
            has a pair left. Leave `unit_counts` as it was.

            If several pairs have the highest count, take the one that is met first, with the units in the order of
            `unit_counts`. Use `count_pairs` and `merge`, and not SentencePiece or `learn_merges_fast`.
        """,
        hints=[
            "What must you carry from one merge to the next? Look at what `count_pairs` takes.",
            "Among equal counts, both `max` and `Counter.most_common` prefer the key that was added first.",
            "Once you have chosen a pair, every unit's spelling may change. And what if there is no pair to choose?",
        ],
        trial=_try_learn,
        slips={
            "Merge the chosen pair in every unit's spelling, and keep the result.": (
                *("merge(pieces, commonest)", "pieces"),
            ),
            "Go on from each unit's present spelling, not from its characters.": ("merge(pieces,", "merge(list(unit),"),
            "Count the pairs again after each merge.": (
                *("merges = []", "return [p for p, _ in count_pairs(spelling, unit_counts).most_common(merge_count)]"),
            ),
            "Stop when no pair is left.": ("if not pairs:", "if False:"),
            "A tie goes to the pair that was met first, not to the last in the alphabet.": (
                *("pairs.most_common(1)[0]", "max(pairs.items(), key=lambda item: item[::-1])"),
            ),
            "A tie goes to the pair that was met first, not last.": (
                *("pairs.most_common(1)[0]", "sorted(pairs.items(), key=lambda item: item[1])[-1]"),
            ),
        },
        forbidden=("learn_merges_fast", "SentencePieceTrainer"),
    ),
    Piece(
        right=apply_merges,
        difficulty=2,
        minutes=15,
        task="""
            `unit` is a string, and `ranks` gives each learned token its rank, as in `{"oo": 0, "ook": 1}`. Return the
            unit's list of pieces. It starts as single characters. Of its pairs of neighbours that spell a token in
            `ranks`, `merge` the one of lowest rank. Then look at *all* its pairs afresh, until none is in `ranks`.

            Later lessons' tokenizers will cut every word with your function, and they have thousands of ranks. So
            only look pairs up in `ranks`: do not loop over it, sort it or change it.
        """,
        hints=[
            "You cannot know the number of rounds in advance. Which kind of loop suits that, and what ends it?",
            "In each round, list the tokens that the neighbours would make. Which of them are candidates?",
            "`min` takes a `key`. Remember that 0 is a rank too, though Python treats it as false.",
        ],
        trial=_try_apply,
        slips={
            "Take the pair of lowest rank, not the highest.": ("min(learned", "max(learned"),
            "Take the pair of lowest rank, not the one furthest left.": ("ranks[pair])", "0)"),
            "Compare the pairs by their ranks, not by the alphabet.": ("ranks[pair])", "pair)"),
            "Go on until no pair is in `ranks`: one merge can make the next possible.": (
                *("pieces = merge(", "return merge("),
            ),
            "A rank of 0 counts as false. Ask whether the pair is `in ranks`.": ("pair in ranks", "ranks.get(pair)"),
        },
    ),
    Piece(
        right=pad,
        difficulty=1,
        minutes=5,
        task="""
            `sentences` is a list or a tuple, and each sentence is a list of ids. Return a `[batch, longest]` tensor of
            `torch.int64`, on `device`. Each row is a sentence, in the order given, followed by as many `PAD` as it
            needs. Leave the lists as they were, since the next epoch uses them again.

            Do not use PyTorch's own `pad` or `pad_sequence`.
        """,
        hints=[
            "`torch.tensor` takes a list of lists only if they are equally long. What length should they all have?",
            "On a list, `+=` and `extend` change the list itself, while `+` makes a new one.",
        ],
        trial=_try_pad,
        slips={
            "The padding goes after the sentence, on the right.": ("ids + [PAD] * missing", "[PAD] * missing + ids"),
            "Fill with `PAD`, which is 0.": ("[PAD]", "[1]"),
            "The first sentence need not be the longest.": ("max(len(ids) for ids in sentences)", "len(sentences[0])"),
            "Ids pick rows of a table, so they must be whole numbers: torch.int64.": (
                *("device=device)", "device=device).float()"),
            ),
            "Each sentence is a row: the shape is [batch, longest].": ("device=device)", "device=device).T"),
        },
        forbidden=("pad", "pad_sequence", "to_padded_tensor"),
    ),
]
