"""Tokens to numbers and back."""

from collections import Counter
from collections.abc import Iterable

SPECIALS = ("<pad>", "<unk>", "<sos>", "<eos>")
PAD, UNK, SOS, EOS = range(4)


class Vocabulary:
    """A numbered list of tokens. The four special ones come first."""

    def __init__(self, tokens: Iterable[str]) -> None:
        # dict.fromkeys drops any repeats, and keeps the order.
        self.tokens = list(dict.fromkeys([*SPECIALS, *tokens]))  # id -> token
        self.ids = {token: i for i, token in enumerate(self.tokens)}  # token -> id

    def __len__(self) -> int:
        return len(self.tokens)

    def encode(self, tokens: Iterable[str]) -> list[int]:
        # Every token that is not in the list gets the same id, UNK.
        ids = [self.ids.get(token, UNK) for token in tokens]
        return [SOS, *ids, EOS]

    def decode(self, ids: Iterable[int]) -> list[str]:
        return [self.tokens[i] for i in ids]


def build_vocabulary(sentences: Iterable[list[str]], min_count: int = 2) -> Vocabulary:
    """The tokens seen at least `min_count` times, commonest first."""
    counts: Counter[str] = Counter()
    for sentence in sentences:
        counts.update(sentence)  # adds 1 for each token
    kept = [token for token, count in counts.most_common() if count >= min_count]
    return Vocabulary(kept)
