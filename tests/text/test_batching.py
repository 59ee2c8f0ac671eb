from hypothesis import given
from hypothesis import strategies as st

from nbutils.text import PAD, Batch, make_batches, pad
from nbutils.text.batching import padding_share

sentences = st.lists(st.integers(1, 9), min_size=1, max_size=8)


@given(st.lists(st.tuples(sentences, sentences), max_size=30), st.integers(1, 7), st.booleans())
def test_an_epoch_holds_every_pair_once(examples, size, bucket):
    batches = make_batches(examples, size, bucket=bucket)
    found = [(s[s != PAD].tolist(), t[t != PAD].tolist()) for batch in batches for s, t in zip(*batch, strict=True)]
    assert sorted(found) == sorted(examples)
    assert all(len(batch.source) <= size for batch in batches)


def test_buckets_remove_padding_and_the_seed_decides_the_order():
    examples = [([i + 1] * (i % 5 + 1), [1] * (i % 5 + 1)) for i in range(100)]
    assert padding_share(make_batches(examples, 10)) == 0 < padding_share(make_batches(examples, 10, bucket=False))
    first, again, other = ([b.source.tolist() for b in make_batches(examples, 10, seed)] for seed in (1, 1, 2))
    assert first == again != other


def test_padding_share_by_hand():
    assert padding_share([Batch(pad([[1], [1, 1, 1]]), pad([[1], [1]]))]) == 2 / 8


def test_the_pinned_torchtext_loads_and_pads_as_we_do():
    from torchtext.data import Field

    theirs = Field(pad_token=0, use_vocab=False, batch_first=True).process([[5, 6, 7], [8]])
    assert theirs.tolist() == pad([[5, 6, 7], [8]]).tolist()
