"""The characters that a corrector can write, and how alike any two of them are."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from typing import Self

import torch
from torch import Tensor

from nbutils.bert import WordPiece
from nbutils.corpora import Spelling
from nbutils.corpora.confusion import ConfusionSets
from nbutils.text.pinyin import Syllable, syllables
from nbutils.text.script import is_chinese, simplified_characters

# From least alike to most. A pair takes the last that fits it.
LIKENESS = (
    "unrelated",
    "same initial",
    "same final",
    "near syllable",
    "same syllable",
    "same syllable and tone",
    "a known slip",
    "a common slip",
    "itself",
)
_KNOWN, _COMMON = 2, 8  # a slip seen only once would tell the model its own training example's answer
_NEAR_INITIALS = {"zh": "z", "j": "z", "ch": "c", "q": "c", "sh": "s", "x": "s", "p": "b", "t": "d", "k": "g", "n": "l"}


def _blurred(syllable: Syllable) -> str:
    """Without the contrasts that learners find hardest: zh/j/z, ch/q/c, sh/x/s, p/b, t/d, k/g, n/l, ü/u and ng/n."""
    final = syllable.final.replace("v", "u").removesuffix("g")
    return _NEAR_INITIALS.get(syllable.initial, syllable.initial) + final


class Alphabet:
    """`slips` counts the training errors, each as two characters: the one written, then the one meant."""

    def __init__(self, characters: str, slips: Mapping[str, int], tokenizer: WordPiece) -> None:
        self.characters, self.slips = characters, dict(slips)
        self.ids = torch.tensor([tokenizer.ids[character] for character in characters])  # place -> token id
        self.places = torch.full((len(tokenizer),), -1).index_put((self.ids,), torch.arange(len(characters)))
        self.place_of = {character: place for place, character in enumerate(characters)}
        self.likeness = self._likeness()  # [written, meant], numbers in LIKENESS

    @classmethod
    def learn(cls, pairs: Iterable[Spelling], tokenizer: WordPiece) -> Self:
        """Every simplified character that BERT knows."""
        known = "".join(token for token in tokenizer.tokens if is_chinese(token))
        slips = Counter(pair.written[place] + pair.correct[place] for pair in pairs for place in pair.errors)
        characters = "".join(c for c in known if simplified_characters(c) == c)
        return cls(characters, {slip: count for slip, count in sorted(slips.items()) if count >= _KNOWN}, tokenizer)

    def __len__(self) -> int:
        return len(self.characters)

    def confusion_table(self, confusions: ConfusionSets) -> Tensor:
        """Row y is True at the members of y's confusion set: [alphabet, alphabet]."""
        table = torch.zeros(len(self), len(self), dtype=torch.bool)
        for place, character in enumerate(self.characters):
            table[place, [self.place_of[c] for c in confusions.of(character) if c in self.place_of]] = True
        return table

    def _likeness(self) -> Tensor:
        table = torch.zeros(len(self), len(self), dtype=torch.uint8)
        sounds: list[Callable[[Syllable], object]] = [
            lambda syllable: syllable.initial,
            lambda syllable: syllable.final,
            _blurred,
            lambda syllable: syllable.toneless,
            lambda syllable: syllable,
        ]
        for kind, sound in enumerate(sounds, start=1):
            groups: dict[object, list[int]] = {}
            for place, character in enumerate(self.characters):
                for syllable in syllables(character)[: 1 if kind < 3 else 2]:  # further readings are mostly archaic
                    groups.setdefault(sound(syllable), []).append(place)
            for group in map(torch.tensor, groups.values()):
                table[group[:, None], group] = kind
        for slip, count in self.slips.items():
            if all(character in self.place_of for character in slip):
                kind = LIKENESS.index("a common slip" if count >= _COMMON else "a known slip")
                table[self.place_of[slip[0]], self.place_of[slip[1]]] = kind
        return table.fill_diagonal_(LIKENESS.index("itself"))
