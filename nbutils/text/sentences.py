"""A paragraph to sentences: the translator was trained on one at a time."""

import re


def split_sentences(text: str) -> list[str]:
    """Cut after 。！？, or after .!? and a space.

    A closing quote stays with its sentence.
    """
    chinese_end = r"[。｡！？]+[”’」』）]*|(?<=[一-鿿])[!?]+[”’」』）]*"
    english_end = (
        r"(?<!\bMr)(?<!\bMrs)(?<!\bMs)(?<!\bDr)(?<!\bMt)(?<!\b[A-Z])"
        r"""[.!?]["”’')]*(?=\s+[^a-z\s])"""
    )
    marked = re.sub(f"{chinese_end}|{english_end}", lambda end: end[0] + "\n", text)
    return [sentence.strip() for sentence in marked.split("\n") if sentence.strip()]
