"""BERT's tokenizer: cut into words, then spell each with the longest pieces that fit."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Container, Iterable
from functools import cache, lru_cache
from string import punctuation

from nbutils.errors import CourseError
from nbutils.text import learn_merges_fast

SPECIALS = ("[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]")
_SPECIAL = re.compile("(" + "|".join(map(re.escape, SPECIALS)) + ")")
# The blocks that Google's models treat as Chinese characters.
_IDEOGRAPH = re.compile(
    "[\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U0002a6df\U0002a700-\U0002b81f\U0002b920-\U0002ceaf"
    "\U0002f800-\U0002fa1f]"
)


@cache
def _respell(character: str, uncased: bool) -> str:
    category = unicodedata.category(character)
    if character in "\t\n\r" or category.startswith("Z"):
        return " "
    if category in ("Cc", "Cf", "Co", "Cs") or character == "\ufffd":
        return ""
    parts = [character]
    if uncased:
        parts = [
            c.lower()
            for c in unicodedata.normalize("NFD", character)
            if unicodedata.category(c) != "Mn"
        ]
    alone = bool(_IDEOGRAPH.match(character))
    return "".join(
        f" {c} "
        if alone or c in punctuation or unicodedata.category(c[0])[0] == "P"
        else c
        for c in parts
    )


def split_words(text: str, uncased: bool = True) -> list[str]:
    """Cut at spaces, and around each punctuation mark and Chinese character. `uncased` drops case and accents."""
    words: list[str] = []
    for part in _SPECIAL.split(text):
        respelt = (
            part
            if part in SPECIALS
            else part.translate({ord(c): _respell(c, uncased) for c in set(part)})
        )
        words += respelt.split()
    return words


def word_pieces(word: str, vocabulary: Container[str]) -> list[str]:
    """Take the longest known piece from the front, again and again."""
    pieces: list[str] = []
    while word:
        mark = "##" if pieces else ""  # on every piece but the first
        end = len(word)  # try all that is left, then one letter fewer, and so on
        while end and mark + word[:end] not in vocabulary:
            end -= 1
        if not end:
            return ["[UNK]"]  # the whole word, not only the part that cannot be spelt
        pieces.append(mark + word[:end])
        word = word[end:]
    return pieces


def learn_pieces(texts: Iterable[str], size: int) -> list[str]:
    """A vocabulary of `size`, or less if the texts are small: special tokens, common characters, then BPE's merges."""
    counts = Counter(
        word
        for text in texts
        for word in split_words(text)
        if word not in SPECIALS and "▁" not in word
    )
    if not counts:
        raise CourseError("There are no words to learn a vocabulary from.")
    characters: Counter[str] = Counter()
    for word, count in counts.items():
        for character in ["▁" + word[0], *word[1:]]:
            characters[character] += count
    least = 1 + characters.total() // 1_000_000
    alphabet = [
        character for character, count in characters.most_common() if count >= least
    ]
    merges = learn_merges_fast(
        Counter({"▁" + word: count for word, count in counts.items()}), size
    )
    pieces = (
        piece[1:] if piece[0] == "▁" else "##" + piece for piece in alphabet + merges
    )
    return list(dict.fromkeys([*SPECIALS, *pieces]))[:size]


class WordPiece:
    """Text to ids. [PAD] is 0, as everywhere in the course; the other special ids depend on the vocabulary."""

    def __init__(
        self, tokens: list[str], uncased: bool = True, spell: Callable = word_pieces
    ) -> None:
        self.tokens, self.uncased = tokens, uncased
        self.ids = {token: number for number, token in enumerate(tokens)}
        if self.ids.get("[PAD]") != 0 or not self.ids.keys() >= set(SPECIALS):
            raise CourseError(
                f"A BERT vocabulary begins with [PAD], and holds all of {' '.join(SPECIALS)}."
            )
        self.special_ids = [self.ids[token] for token in SPECIALS]
        _, self.unknown, self.cls, self.sep, self.mask = self.special_ids
        # Google's tokenizers give up on a word of more than 100 characters.
        self._spell = lru_cache(200_000)(
            lambda word: spell(word, self.ids) if len(word) <= 100 else ["[UNK]"]
        )

    def __len__(self) -> int:
        return len(self.tokens)

    def split(self, text: str) -> list[str]:
        return [
            piece
            for word in split_words(text, self.uncased)
            for piece in self._spell(word)
        ]

    def encode(self, text: str) -> list[int]:
        """Ids, with no [CLS] or [SEP] added."""
        return [self.ids[piece] for piece in self.split(text)]

    def names(self, ids: Iterable[int]) -> list[str]:
        return [self.tokens[number] for number in ids]
