"""Byte-pair encoding on characters (Sennrich, Haddow and Birch, 2016)."""

import io
import re
from collections import Counter
from itertools import pairwise


def split_units(text: str) -> list[str]:
    """Pre-tokenization: cut at spaces and punctuation. No token will cross a cut."""
    # A space becomes ▁, so that joining the pieces gives the text back.
    marked = text.replace(" ", "▁")
    word = r"[^\W\d]+(?:'[a-z]+)?"  # a run of letters, with any ending such as 't
    other = r"[^▁]"  # one digit or one mark
    return re.findall(f"▁?(?:{word}|{other})", marked)


def merge(pieces: list[str], joined: str) -> list[str]:
    """Join every two neighbours that together spell `joined`."""
    merged: list[str] = []
    for piece in pieces:
        if merged and merged[-1] + piece == joined:
            merged[-1] = joined  # the piece before takes this one in
        else:
            merged.append(piece)
    return merged


def count_pairs(
    spelling: dict[str, list[str]], unit_counts: Counter[str]
) -> Counter[str]:
    """How often each pair of neighbours occurs. `spelling` has each unit's pieces."""
    pairs: Counter[str] = Counter()
    for unit, pieces in spelling.items():
        for left, right in pairwise(pieces):  # a, b, c gives (a, b) and (b, c)
            # A unit is spelt once, but counts as often as it occurs in the corpus.
            pairs[left + right] += unit_counts[unit]
    return pairs


def learn_merges(unit_counts: Counter[str], merge_count: int) -> list[str]:
    """The new tokens, in the order in which they were made."""
    spelling = {unit: list(unit) for unit in unit_counts}  # single characters
    merges = []
    for _ in range(merge_count):
        pairs = count_pairs(spelling, unit_counts)
        if not pairs:  # every unit is one piece already
            break
        commonest, _ = pairs.most_common(1)[0]  # a tie goes to the pair met first
        merges.append(commonest)
        for unit, pieces in spelling.items():
            spelling[unit] = merge(pieces, commonest)
    return merges


def apply_merges(unit: str, ranks: dict[str, int]) -> list[str]:
    """Spell a unit by replaying the merges. `ranks` numbers them, earliest first."""
    pieces = list(unit)
    while True:
        pairs = [left + right for left, right in pairwise(pieces)]
        learned = [pair for pair in pairs if pair in ranks]
        if not learned:  # no merge applies any more
            return pieces
        # The same order as in learning, so that a word is cut as it was then.
        earliest = min(learned, key=lambda pair: ranks[pair])
        pieces = merge(pieces, earliest)


def learn_merges_fast(unit_counts: Counter[str], merge_count: int) -> list[str]:
    """`learn_merges` by SentencePiece, which breaks ties differently and stops pieces at 16 characters.

    Once every unit is one piece, it may add some that no longer occur.
    """
    import sentencepiece

    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=(unit.replace("▁", " ") for unit in unit_counts.elements()),
        model_writer=model,
        model_type="bpe",
        vocab_size=merge_count
        + len(set("".join(unit_counts)))
        + 3,  # its own three special tokens
        hard_vocab_limit=False,
        character_coverage=1.0,
        normalization_rule_name="identity",
        add_dummy_prefix=False,
        remove_extra_whitespaces=False,
        split_by_unicode_script=False,
        minloglevel=2,
    )
    learned = sentencepiece.SentencePieceProcessor(model_proto=model.getvalue())
    pieces = (learned.id_to_piece(number) for number in range(3, len(learned)))
    return [piece for piece in pieces if len(piece) > 1][:merge_count]
