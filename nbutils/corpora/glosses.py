"""English hints for Chinese tokens, so that a reader with no Chinese can read a plot's axis."""

import re
from collections import Counter, defaultdict
from functools import cache

from nbutils.corpora.starter import starter_sentences

_PARTICLES = {"了": "(done)", "的": "('s, that)", "很": "very", "吗": "(question)"} | dict.fromkeys(
    "本个只辆件把张支", "(counter)"
)


@cache
def _meanings() -> dict[str, str]:
    seen: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for sentence in starter_sentences(2000):
        for zh, en in sentence.links:
            english = sentence.pair.en[en.start : en.stop]
            seen[sentence.pair.zh[zh.start : zh.stop]][english.lower() if en.start == 0 else english] += 1
    return _PARTICLES | {word: counts.most_common(1)[0][0] for word, counts in seen.items()} | {"我": "I", "在": "at"}


def glossed(tokens: list[str]) -> list[str]:
    """Add to each token of a sentence the meaning of the starter grammar's words that it overlaps: "昨 yesterday"."""
    meanings = _meanings()
    words = list(re.finditer("|".join(sorted(meanings, key=len, reverse=True)), "".join(tokens)))
    labels, end = [], 0
    for token in tokens:
        start, end = end, end + len(token)
        hints = [meanings[word[0]] for word in words if word.start() < end and start < word.end()]
        labels.append(f"{token} {' + '.join(hints)}".strip())
    return labels
