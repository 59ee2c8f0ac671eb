from functools import partial
from itertools import product

import pytest
import torch

from nbutils.text import EOS, PAD, SOS, pad
from nbutils.transformer import TransformerSettings
from nbutils.translation import Seq2Seq, beam_search, greedy_batch, greedy_cached
from nbutils.translation.decoding import CachedDecoder, beam_one, extensions, greedy_one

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
    likeliest = max(everything, key=log_probability)
    assert beam_search(model, source, beam=216, alpha=0) == [likeliest]
    assert beam_one(model, source, beam=216, alpha=0) == likeliest


@pytest.mark.parametrize(("beam", "alpha"), [(2, 0.0), (3, 1.0), (7, 0.6)])
def test_the_cached_beam_equals_the_plain_one(beam, alpha, shipped, small_corpus):
    cases = [(random_model(seed, 8, favoured=token), SOURCES) for seed, token in product(range(3), (None, PAD, EOS))]
    cases.append((shipped.model, [shipped.source.encode(pair.zh) for pair in small_corpus.dev[:5]]))
    for model, sources in cases:
        plain = [beam_one(model, pad([ids]), beam, alpha) for ids in sources]
        assert beam_search(model, pad(sources), beam, alpha) == plain


def test_extensions_add_log_probabilities_and_rank_across_hypotheses():
    table = {4: {6: -3.0, 7: -4.0}, 5: {6: -0.5}}
    found = extensions([(-1.0, [SOS, 4]), (-2.0, [SOS, 5])], lambda written: table[written[-1]])
    assert found == [(-2.5, [SOS, 5, 6]), (-4.0, [SOS, 4, 6]), (-5.0, [SOS, 4, 7])]
