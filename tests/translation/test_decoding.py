from functools import partial
from itertools import product

import pytest
import torch

from nbutils.text import EOS, PAD, SOS, pad
from nbutils.transformer import TransformerSettings
from nbutils.translation import Seq2Seq, beam_search, greedy_batch, greedy_cached
from nbutils.translation.decoding import CachedDecoder, greedy_one

SOURCES = [[2, 4, 3], [2, 5, 4, 5, 5, 3], [2, 3], [2, 4, 4, 5, 3]]


def random_model(seed, max_length=20, norm="pre", favoured=None):
    """Untrained, so it writes odd things: special tokens, nothing at all, or text without end."""
    torch.manual_seed(seed)
    settings = TransformerSettings(width=16, heads=2, feed_forward=16, max_length=max_length, norm=norm)
    model = Seq2Seq(6, 6, settings).eval().requires_grad_(False)
    model.output.weight *= 3
    if favoured is not None:
        model.output.bias[favoured] += 4
    return model


@pytest.mark.parametrize("norm", ["pre", "post"])
def test_cached_scores_equal_plain_ones(norm):
    model, source, target = random_model(0, norm=norm), pad(SOURCES), torch.randint(1, 6, (4, 7))
    decoder = CachedDecoder(model, source)
    torch.testing.assert_close(torch.stack([decoder.step(column) for column in target.T], 1), model(source, target))


@pytest.mark.parametrize("search", [greedy_batch, greedy_cached, partial(beam_search, beam=1)])
def test_every_greedy_search_equals_the_plain_loop(search, shipped, small_corpus):
    for seed, favoured in product(range(4), (None, PAD, EOS)):
        model = random_model(seed, favoured=favoured)
        assert search(model, pad(SOURCES)) == [greedy_one(model, pad([ids])) for ids in SOURCES]
    sources = [shipped.source.encode(pair.zh) for pair in small_corpus.dev]
    assert shipped.run(search, sources, 100) == [greedy_one(shipped.model, pad([ids])) for ids in sources]


def test_a_beam_is_the_same_alone_and_in_a_batch(shipped, small_corpus):
    sources = [shipped.source.encode(pair.zh) for pair in small_corpus.dev[:15]]
    assert beam_search(shipped.model, pad(sources)) == [beam_search(shipped.model, pad([s]))[0] for s in sources]


@pytest.mark.parametrize("seed", range(5))
def test_a_beam_that_holds_everything_finds_the_likeliest_sentence(seed):
    model, source = random_model(seed, max_length=3), pad(SOURCES[:1])
    model.output.bias[EOS] -= 3

    def log_probability(written):
        wanted = [*written, EOS][:3]
        return model(source, pad([[SOS, *wanted[:-1]]]))[0].log_softmax(-1)[range(len(wanted)), wanted].sum()

    everything = [list(tokens) for length in range(4) for tokens in product([0, 1, 2, 4, 5], repeat=length)]
    assert beam_search(model, source, beam=216, alpha=0) == [max(everything, key=log_probability)]


@torch.no_grad()
def plain_beam(model, source, beam):
    """No cache and no batch: every draft is read again from its start."""
    drafts, finished = [(0.0, [SOS])], []
    while drafts and max(drafts)[0] / max(1, len(drafts[0][1]) - 1) > max(finished, default=(-1e9,))[0]:
        longer = []
        for score, tokens in drafts:
            values, best = model(source, pad([tokens]))[0, -1].log_softmax(-1).topk(beam)
            longer += [
                (score + value, [*tokens, token]) for value, token in zip(values.tolist(), best.tolist(), strict=True)
            ]
        longer = sorted(longer, reverse=True)[:beam]
        finished += [(score / (len(tokens) - 1), tokens[1:-1]) for score, tokens in longer if tokens[-1] == EOS]
        drafts = [draft for draft in longer if draft[1][-1] != EOS]
    return max(finished)[1]


def test_the_cached_beam_equals_a_beam_with_no_cache(shipped, small_corpus):
    sources = [shipped.source.encode(pair.zh) for pair in small_corpus.dev[:20]]
    assert beam_search(shipped.model, pad(sources), 3) == [plain_beam(shipped.model, pad([ids]), 3) for ids in sources]
