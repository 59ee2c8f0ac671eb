import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from nbutils.egcm import character_ids, reading
from nbutils.egcm.detection import by_length, exact_ranks, far_apart, fast_ranks, guidance, one_at_a_time

TEXTS = ["我今天在学校看书。", "", "Hi, 😀 我 ＡＢ𠀀他", "abc", "他"]


@given(st.lists(st.booleans(), max_size=40), st.integers(1, 9))
def test_far_apart_copies_hide_each_character_once_and_a_stride_from_the_next(checked, stride):
    checked = torch.tensor(checked, dtype=torch.bool)
    hidden = far_apart(checked, stride)
    assert hidden.sum(dim=0).tolist() == checked.long().tolist() and len(hidden) <= stride
    assert all((row.nonzero()[:, 0].diff() >= stride).all() for row in hidden)


@pytest.mark.parametrize("text", TEXTS)
def test_exact_ranks_match_sorting_one_copy_at_a_time(stand_in, text):
    bert, tokenizer = stand_in
    tokens, wanted = character_ids(text, tokenizer), [0] * (len(text) + 2)
    for place, character in enumerate(text, start=1):
        if "一" <= character <= "鿿" and character in tokenizer.ids:
            copy = tokens.index_fill(0, torch.tensor(place), tokenizer.mask)[None]
            order = bert.word_logits(bert(copy, torch.zeros_like(copy)))[0, place].argsort(descending=True)
            wanted[place] = order.tolist().index(tokens[place]) + 1
    assert exact_ranks(bert, tokenizer, text).tolist() == wanted


def test_batching_and_the_short_head_change_no_rank(stand_in, starter):
    texts = TEXTS + [pair.written for pair in starter.dev[:12]]
    for text, ranks in zip(texts, fast_ranks(*stand_in, texts, one_at_a_time), strict=True):
        assert ranks.tolist() == exact_ranks(*stand_in, text).tolist()


def test_the_gam_is_zero_beyond_the_top_k():
    gam, gfi = guidance(torch.tensor([2, 10, 11, 12, 3]), torch.tensor([0, 1, 3, 4, 0]), k=3, mask_id=4)
    assert gam.tolist() == [1, 1, 1, 0, 1] and gfi.tolist() == [2, 10, 11, 4, 3]


@given(st.lists(st.integers(1, 60), max_size=30))
def test_batches_hold_every_row_once_within_the_budget(lengths):
    batches = by_length(lengths, 50)
    assert sorted(row for batch in batches for row in batch) == list(range(len(lengths)))
    assert all(len(batch) == 1 or len(batch) * max(lengths[row] for row in batch) <= 50 for batch in batches)


def test_the_cache_serves_the_same_texts_only_and_survives_damage(stand_in, tmp_path, monkeypatch):
    monkeypatch.setenv("NBUTILS_CACHE", str(tmp_path))
    read, calls = reading.read, []
    monkeypatch.setattr(reading, "read", lambda *arguments: calls.append(1) or read(*arguments))
    for texts, name, count in [(TEXTS, "a", 1), (TEXTS, "a", 1), (TEXTS, "b", 2), (TEXTS[::-1], "a", 3)]:
        found = reading.cached_read(*stand_in, texts, name)
        torch.testing.assert_close(found, read(*stand_in, texts))
        assert len(calls) == count
    for path in tmp_path.glob("readings/*"):
        path.write_bytes(b"damaged")
    torch.testing.assert_close(reading.cached_read(*stand_in, TEXTS, "a"), read(*stand_in, TEXTS))
