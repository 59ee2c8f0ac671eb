"""Tokens to numbers and back."""

from collections import Counter
from collections.abc import Iterable

SPECIALS = ("<pad>", "<unk>", "<sos>", "<eos>")
PAD, UNK, SOS, EOS = range(4)


class Vocabulary:
    """A numbered list of tokens. The four special ones come first."""

    def __init__(self, tokens: Iterable[str]) -> None:
        self.tokens = list(dict.fromkeys([*SPECIALS, *tokens]))
        self.ids = {token: number for number, token in enumerate(self.tokens)}

    def __len__(self) -> int:
        return len(self.tokens)

    def encode(self, tokens: Iterable[str]) -> list[int]:
        return [SOS, *(self.ids.get(token, UNK) for token in tokens), EOS]

    def decode(self, ids: Iterable[int]) -> list[str]:
        return [self.tokens[number] for number in ids]


def build_vocabulary(sentences: Iterable[list[str]], min_count: int = 2) -> Vocabulary:
    """The tokens seen at least `min_count` times, commonest first."""
    counts = Counter(token for sentence in sentences for token in sentence)
    return Vocabulary(
        token for token, count in counts.most_common() if count >= min_count
    )
