"""A paragraph to sentences: the translator was trained on one at a time."""

import re


def split_sentences(text: str) -> list[str]:
    """Cut after 。！？, or after .!? and a space.

    A closing quote stays with its sentence.
    """
    chinese_end = r"[。｡！？]+[”’」』）]*|(?<=[一-鿿])[!?]+[”’」』）]*"
    # The full stop of a title (Mr.) or of an initial (J.) ends no sentence.
    no_title = r"(?<!\bMr)(?<!\bMrs)(?<!\bMs)(?<!\bDr)(?<!\bMt)(?<!\b[A-Z])"
    english_end = no_title + r"""[.!?]["”’')]*(?=\s+[^a-z\s])"""
    # Put a line break after every end, and then cut at the line breaks.
    marked = re.sub(f"{chinese_end}|{english_end}", lambda end: end[0] + "\n", text)
    lines = [line.strip() for line in marked.split("\n")]
    return [line for line in lines if line]
