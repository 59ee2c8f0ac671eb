import random
from collections import Counter

import pytest
import torch

from nbutils import CourseError
from nbutils.bert import (
    IGNORE,
    SPECIALS,
    EncodedDocuments,
    Gap,
    WordPiece,
    encode_documents,
    learn_pieces,
    pair_batches,
)
from nbutils.bert.data import join_segments, make_pair, mask_tokens
from nbutils.bert.wordpiece import word_pieces

# Each token names its document by its hundreds. One document holds most of the gaps, to tempt a careless draw.
DOCUMENTS = EncodedDocuments(
    [list(range(100 * n, 100 * n + 90)) for n in (1, 2, 3)],
    [*(Gap(0, place) for place in range(3, 90, 3)), Gap(1, 30), Gap(2, 40), Gap(2, 88)],
)


@pytest.mark.parametrize(
    ("word", "pieces"),
    [("unaffable", ["un", "##aff", "##able"]), ("unable", ["unable"]), ("unaffx", ["[UNK]"]), ("able", ["[UNK]"])],
)
def test_the_longest_piece_wins(word, pieces):
    assert word_pieces(word, {"u", "un", "unable", "##a", "##aff", "##able"}) == pieces


def test_a_learned_vocabulary_spells_its_text_and_never_learns_from_unk():
    texts = ["The lobsters' claws [UNK] grow. 龙虾很贵。", "Lobster claws [UNK] grew slowly."] * 5
    tokenizer = WordPiece(learn_pieces(texts, 60))
    assert len(tokenizer) <= 60 and "claws" in tokenizer.ids and "[" not in tokenizer.ids
    assert " ".join(tokenizer.split(texts[0])).replace(" ##", "") == "the lobsters ' claws [UNK] grow . 龙 虾 很 贵 。"


def test_a_vocabulary_with_more_characters_than_room_keeps_the_commonest():
    text = "".join(chr(0x4E00 + n) * (1 + (n >= 280)) for n in range(300))
    assert learn_pieces([text], 25)[5:] == [chr(0x4E00 + n) for n in range(280, 300)]


def test_masking_shares_over_many_draws():
    # As in the released vocabularies, the special tokens are not all at the front.
    tokenizer = WordPiece(["[PAD]", *map(str, range(500)), *SPECIALS[1:], *map(str, range(500, 1000))])
    tokens, special = torch.randint(len(tokenizer), (4000, 100)), torch.tensor(tokenizer.special_ids)
    masked, targets = mask_tokens(tokens, tokenizer, torch.Generator().manual_seed(0))
    chosen, ordinary = targets != IGNORE, ~torch.isin(tokens, special)
    assert not chosen[~ordinary].any() and (masked == tokens)[~chosen].all() and (targets == tokens)[chosen].all()
    hidden, kept = masked[chosen] == tokenizer.mask, (masked == tokens)[chosen]
    shares = [share.float().mean().item() for share in (chosen[ordinary], hidden, kept, ~hidden & ~kept)]
    assert shares == pytest.approx([0.15, 0.8, 0.1, 0.1], abs=0.005)
    replacements = masked[chosen][~hidden & ~kept]
    assert not torch.isin(replacements, special).any() and replacements.unique().numel() > 980


def test_a_true_pair_is_unbroken_and_a_false_one_never_comes_from_the_same_document():
    chooser, labels = random.Random(0), Counter()
    for gap in DOCUMENTS.gaps * 100:
        first, second, label = make_pair(DOCUMENTS, gap, 21, chooser)
        labels[label] += 1
        assert first and second and len(first + second) <= 21
        assert first[-1] + 1 == DOCUMENTS.tokens[gap.document][gap.position]
        assert Gap(second[0] // 100 - 1, second[0] % 100) in DOCUMENTS.gaps
        assert first[0] // 100 != second[0] // 100 if label else first[-1] + 1 == second[0]
    assert labels[1] / labels.total() == pytest.approx(0.5, abs=0.03)


def test_the_layout_ends_with_sep(numbers):
    tokens, segments = join_segments([([7, 8], [9]), ([7],)], numbers)
    assert tokens.tolist() == [[2, 7, 8, 3, 9, 3], [2, 7, 3, 0, 0, 0]]
    assert segments.tolist() == [[0, 0, 0, 0, 1, 1], [0] * 6]


def test_a_seed_fixes_the_batches_and_another_masks_afresh(numbers):
    first, again, other = (pair_batches(DOCUMENTS, numbers, 24, 8, 99, seed) for seed in (0, 0, 1))
    torch.testing.assert_close(first, again)
    assert len(first) == 4 and not torch.equal(first[0].targets != IGNORE, other[0].targets != IGNORE)


def test_special_tokens_spelt_out_in_a_corpus_are_only_unknown_words(numbers):
    encoded = encode_documents(["7 [MASK]\n\u200b\n[PAD] 8 [SEP]", "9\n10"], numbers)
    assert encoded == ([[7, 1, 1, 8, 1], [9, 10]], [Gap(0, 2), Gap(1, 1)])


@pytest.mark.parametrize("documents", [[], ["7\n8\n9"], ["7\n8", "9"]])
def test_too_few_documents_are_refused(numbers, documents):
    with pytest.raises(CourseError, match="two documents of two sentences"):
        encode_documents(documents, numbers)
