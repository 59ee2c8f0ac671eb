"""Lesson 08's pieces: three ways to make more examples."""

from dataclasses import dataclass, field
from itertools import pairwise
from statistics import fmean
from string import ascii_lowercase
from typing import Any

from nbutils.course.drawn import Draw
from nbutils.course.pieces import Piece
from nbutils.course.pieces.lesson_06 import VOCABULARY, drawn_model
from nbutils.low_resource.data import back_translate, both_ways, denoising
from nbutils.text import EOS, SOS, SPECIALS, UNK, Tokenizer, Vocabulary
from nbutils.translation import Translator

_ENDS = "A source starts with <sos> and ends with <eos>, which are neither masked nor moved."
_AFRESH = "Every sentence got the same damage. Make the generator once, before the loop."
_SEEDED = "The same seed must give the same examples. Draw every number from a generator made from `seed`."
_FAR = "A token moved by more than 3 places. Add a real number from 0 to 4 (`uniform`, not `randint`), and sort."
_MASKED = "Each token must become <unk> with probability 0.3, by a draw of its own."
_SHUFFLED = "Too few or too many neighbours change places. Add a real number from 0 to 4 to each position, and sort."


@dataclass(frozen=True, eq=False)
class _CountingTranslator(Translator):
    runs: list[None] = field(default_factory=list)

    def run(self, *given: Any, **options: Any) -> list[list[int]]:
        self.runs.append(None)
        return super().run(*given, **options)


def _letters(alphabet: str) -> Tokenizer:
    return Tokenizer("en", "characters", Vocabulary(alphabet))


def _require_examples(draw: Draw, examples: Any) -> None:
    pairs = isinstance(examples, list) and all(isinstance(each, list | tuple) and len(each) == 2 for each in examples)
    lists = pairs and all(isinstance(side, list) for example in examples for side in example)
    draw.require(lists, "Return a list of (source, target) pairs, in which each side is a list of ids.")


def _try_both_ways(draw: Draw, answer: Any) -> None:
    def ids() -> list[int]:
        return [SOS, *draw.random.sample(range(4, draw.pick(10, 100, 5000)), draw.pick((1, 2), (1, 9))), EOS]

    examples = [(ids(), ids()) for _ in range(draw.pick(2, (1, 9), 150))]
    _require_examples(draw, draw.call(answer, examples))


def _try_back_translate(draw: Draw, answer: Any) -> None:
    alphabet, limit = ascii_lowercase[: VOCABULARY - len(SPECIALS)], draw.pick(5, 6, 10)
    model = drawn_model(draw, 1, 1, max_length=limit)
    backward = _CountingTranslator(model, _letters(alphabet), _letters(alphabet[::-1]))
    lengths = [draw.random.randint(1, limit - 3) for _ in range(draw.pick(1, 4, 16))]
    lengths = [[], [limit - 2], [limit - 1]][draw.number % 3] + lengths + [1]  # the longest that fits, and one more
    sentences = ["".join(draw.random.choices(alphabet, k=length)) for length in lengths]
    with draw.watching(f"back_translate(a translator of letters with max_length {limit}, {sentences[:6]})"):
        examples = answer(backward, given := list(sentences))
    draw.see("the result", examples)
    _require_examples(draw, examples)
    draw.require(given == sentences, "Leave `sentences` as it was.")
    one_by_one = len(backward.runs) >= len(examples) > 10
    draw.require(not one_by_one, "One sentence at a time would take many minutes. Give `run` all of them at once.")


def _try_denoising(draw: Draw, answer: Any) -> None:
    """No sentence has a letter twice, so each token of a source shows where it came from."""
    tokenizer, seed, many = _letters(ascii_lowercase), draw.random.randrange(1000), draw.number == 5
    sentences = [
        "".join(draw.random.sample(ascii_lowercase, draw.pick((1, 6), 20))) for _ in range(draw.pick(2, 5, 99))
    ]
    sentences = [ascii_lowercase] * 600 if many else sentences

    def made(sentences: list[str], seed: int) -> list[list[int]]:
        with draw.watching(f"denoising(a tokenizer of letters, {str(sentences)[:70]}, {seed})"):
            examples = answer(tokenizer, list(sentences), seed)
        _require_examples(draw, examples)
        draw.require(len(examples) == len(sentences), "Make one example for each sentence.")
        whole = [target for _, target in examples[:5]]
        draw.see("the list of targets", whole, "The target comes second, and is the encoded sentence, undamaged.")
        return [source for source, _ in examples]

    swapped = []
    for source, sentence in zip(sources := made(sentences, seed), sentences, strict=True):
        tokens = tokenizer.encode(sentence)[1:-1]
        draw.require(source[:1] == [SOS] and source[-1:] == [EOS], _ENDS)
        kept = [token for token in source[1:-1] if token != UNK]
        own = len(source) == len(tokens) + 2 and len(kept) == len({*kept} & {*tokens})
        draw.require(own, "A source has each token of its sentence once, or an <unk> in its place.")
        places = {token: place for place, token in enumerate(source[1:-1])}
        draw.require(all(abs(places.get(token, place) - place) <= 3 for place, token in enumerate(tokens)), _FAR)
        swapped += [places[a] > places[b] for a, b in pairwise(tokens) if a in places and b in places]
    if many:
        draw.require(any(source != sources[0] for source in sources), _AFRESH)
        # Each margin is about six standard deviations. Neighbours swap with probability (3/4)² / 2.
        masks = [source.count(UNK) for source in sources]
        draw.require(abs(fmean(masks) / len(ascii_lowercase) - 0.3) < 0.025 and len({*masks}) > 4, _MASKED)
        draw.require(abs(fmean(swapped) - 9 / 32) < 0.03, _SHUFFLED)
        first, again, other = (made(sentences[:5], each) for each in (seed, seed, seed + 1))
        draw.require(first == again, _SEEDED)
        draw.require(first != other, "Another seed must give other examples. Make the generator from `seed`.")


PIECES = [
    Piece(
        right=both_ways,
        difficulty=1,
        minutes=5,
        task="""
            Each example is a pair (source ids, target ids). Return a new list that is twice as long: first all the
            examples as they are, and then all of them again, in the same order, with source and target exchanged.
            Leave `examples` as it was, since later cells train on it.
        """,
        hints=["Write out the result for two examples. Does the order of the ids inside a sentence change?"],
        trial=_try_both_ways,
        slips={
            "Keep the examples as they are too, in front of the reversed ones.": ("examples + reverse", "reverse"),
            "The examples as they are come first.": ("examples + reverse", "reverse + examples"),
            "Put all the reversed examples after all the others, not each after its own.": (
                *("examples + reverse", "[each for two in zip(examples, reverse) for each in two]"),
            ),
            "Exchange the two sides. The ids inside each keep their order.": (
                *("[(target, source)", "[(source[::-1], target[::-1])"),
            ),
            "Reverse each example, not the list of examples.": ("examples + reverse", "examples + examples[::-1]"),
        },
    ),
    Piece(
        right=back_translate,
        difficulty=2,
        minutes=15,
        task="""
            `sentences` are real texts in the language that `backward` reads. Return a list of synthetic examples for
            the *forward* model, in the order of the sentences. Each is a pair (source ids, target ids) of lists, and
            both sides start with `SOS` and end with `EOS`. Leave `sentences` as it was.

            - `backward.source.encode(sentence)` gives a sentence's ids, with `SOS` and `EOS`. Leave a sentence out if
              it has more ids than `backward.model.settings.max_length`.
            - `backward.run(greedy_cached, lists_of_ids)` translates greedily, in batches. It returns a list of ids for
              each, *without* `SOS` and `EOS`. Give it all the sentences at once, and keep its ids, however long.
        """,
        hints=[
            "Each example has a real side and a guessed side. Which one should the forward model learn to predict?",
            "Leave out the long sentences before you translate, so that the guesses and the real ids still line up.",
        ],
        trial=_try_back_translate,
        slips={
            "The guess is the source, and the real sentence is the target. Yours is self-training.": (
                *("append((source, target))", "append((target, source))"),
            ),
            "Put SOS before each guess, and EOS after it.": ("[SOS, *guess, EOS]", "guess"),
            "A guess needs its EOS too.": ("[SOS, *guess, EOS]", "[SOS, *guess]"),
            "`encode` has added SOS and EOS to the real sentence already.": (
                "source, target))",
                "source, [SOS, *target, EOS]))",
            ),
            "The sentences are in the language that `backward` reads: use its `source` tokenizer.": (
                *("backward.source", "backward.target"),
            ),
            "A sentence of exactly `max_length` ids fits.": ("<= limit", "< limit"),
            "Leave out the sentences that have more than `max_length` ids.": (" if len(ids) <= limit", ""),
        },
    ),
    Piece(
        right=denoising,
        difficulty=2,
        minutes=15,
        task="""
            Return a list with one example for each sentence, in order. An example is a pair (source ids, target ids)
            of lists. The target is `tokenizer.encode(sentence)`, which starts with `SOS` and ends with `EOS`. The
            source is a damaged copy. Those two ids stay where they are, and the tokens between them are damaged in
            both ways:

            - Each becomes `UNK` with probability 0.3, independently of the others.
            - They are sorted by their position plus a random *real* number, drawn evenly from 0 to 4 for each.

            Draw from a generator that you make from `seed`, such as `random.Random(seed)`. The same seed must give the
            same examples, but a sentence that is in the list twice is damaged afresh. The check looks at these rules
            and at the shares over many sentences, so you may draw the numbers in any order.
        """,
        hints=[
            "Take the two ends off first, and put them back last. Work on a copy, so that the target stays whole.",
            "The generator's `random()` is below 0.3 three times in ten, and its `uniform` draws from a range.",
            "The cell above sorted tokens by their sums. What is left to do with its result?",
        ],
        trial=_try_denoising,
        slips={
            _ENDS: ("target[1:-1]", "target", "[SOS, *shuffled, EOS]", "shuffled"),
            _AFRESH: ("tokens = target", "rng = random.Random(seed); tokens = target"),
            _SEEDED: ("random.Random(seed)", "random"),
            _FAR: ("i + rng", "rng"),
            _MASKED: ("< 0.3", "> 0.3"),
            _SHUFFLED: ("(0, 4)", "(0, 1)"),
        },
    ),
]
