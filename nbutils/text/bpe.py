"""Byte-pair encoding on characters (Sennrich, Haddow and Birch, 2016)."""

import io
import re
from collections import Counter
from itertools import pairwise


def split_units(text: str) -> list[str]:
    """Cut at spaces and punctuation.

    A space becomes ▁, so that joining the pieces gives the text back.
    """
    return re.findall(r"▁?(?:[^\W\d]+(?:'[a-z]+)?|[^▁])", text.replace(" ", "▁"))


def merge(pieces: list[str], joined: str) -> list[str]:
    """Join every two neighbours that together spell `joined`."""
    merged: list[str] = []
    for piece in pieces:
        if merged and merged[-1] + piece == joined:
            merged[-1] = joined
        else:
            merged.append(piece)
    return merged


def learn_merges(unit_counts: Counter[str], merge_count: int) -> list[str]:
    """Start from single characters; again and again, join the commonest pair of
    neighbours."""
    spelling = {unit: list(unit) for unit in unit_counts}
    merges = []
    for _ in range(merge_count):
        pairs: Counter[str] = Counter()
        for unit, pieces in spelling.items():
            for left, right in pairwise(pieces):
                pairs[left + right] += unit_counts[unit]
        if not pairs:
            break
        merges.append(pairs.most_common(1)[0][0])
        spelling = {
            unit: merge(pieces, merges[-1]) for unit, pieces in spelling.items()
        }
    return merges


def apply_merges(unit: str, ranks: dict[str, int]) -> list[str]:
    """Spell a unit by replaying the merges, earliest first. `ranks` numbers them."""
    pieces = list(unit)
    while known := [
        left + right for left, right in pairwise(pieces) if left + right in ranks
    ]:
        pieces = merge(pieces, min(known, key=lambda joined: ranks[joined]))
    return pieces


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
