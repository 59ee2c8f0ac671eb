from collections import Counter

import pytest
import torch

from nbutils import CourseError
from nbutils.cog import (
    PAD,
    UNK,
    PhraseTable,
    PrefixReader,
    bootstrap_interval,
    build_table,
    diversity,
    generate,
    held_out_prompts,
    load_cog,
    pair_overlap,
    repetition,
)
from nbutils.cog import table as table_module
from nbutils.cog.inference import Candidates, choose
from nbutils.corpora import as_written, load_documents


def joined(phrases):
    return [token for phrase in phrases for token in phrase.tokens]


@torch.no_grad()
def test_the_fast_search_equals_brute_force_over_all_spans(model, tokenizer, corpus):
    table, query = build_table(model, tokenizer, corpus.train[:2]), torch.randn(model.settings.prefix.width)
    wanted = {
        ((token,), None, 0): float(v @ query) for token, v in enumerate(model.prefix.encoder.embedding.tokens.weight)
    }
    for chunk in range(len(table.collection)):
        tokens = table.collection.tokens(chunk)
        starts, ends = model.phrase(torch.tensor([tokens]))
        edges = [at for at, token in enumerate([*tokens, PAD]) if tokenizer.starts_word[token]]
        for a, b in ((a, b) for a in edges for b in edges if 2 <= b - a <= 8):
            wanted[tuple(tokens[a:b]), chunk, a] = float(torch.cat([starts[a], ends[b - 1]]) @ query)
    candidates = Candidates(model, table, [], None)
    phrases = map(candidates.phrase, range(len(scores := candidates.scores(query))))
    found = {(tuple(p.tokens), p.chunk, p.start): score for p, score in zip(phrases, scores.tolist(), strict=True)}
    assert len(found) == len(scores) and found == pytest.approx(wanted, abs=5e-3)  # the table is float16


@torch.no_grad()
def test_the_cached_reader_equals_the_plain_encoder_and_goes_on_past_its_context(model):
    reader, tokens, context = PrefixReader(model.prefix), torch.randint(2, 300, (200,)).tolist(), model.prefix.context
    for start, end in ((0, 0), (0, 5), (5, 6), (6, 14), (14, context - 1)):
        plain = model.prefix(torch.tensor([[PAD, *tokens[:end]]]))[0, -1]
        torch.testing.assert_close(reader.read(tokens[start:end]), plain)
    recent = model.prefix(torch.tensor([[PAD, *tokens[-(context // 2) :]]]))[0, -1]
    torch.testing.assert_close(reader.read(tokens[context - 1 :]), recent)


@pytest.mark.parametrize("top_p", [0, 0.95])
def test_every_copied_phrase_stands_at_the_place_that_it_cites(corpus, top_p):
    model, tokenizer = load_cog()
    table = build_table(model, tokenizer, corpus.train)
    phrases = generate(model, table, tokenizer.encode(corpus.dev[0], 32), 128, top_p=top_p, chunks=20)
    copied = [phrase for phrase in phrases if phrase.chunk is not None]
    assert copied and len(joined(phrases)) == 128
    for phrase, passage in zip(copied, table.collection.passages(copied), strict=True):
        assert table.collection.tokens(phrase.chunk)[phrase.start :][: len(phrase.tokens)] == phrase.tokens
        assert "".join(passage[:3]).strip() in corpus.train[int(passage.place.split()[1])]
    assert "".join(p.text for p in table.collection.passages(phrases)) == tokenizer.decode(joined(phrases))


@pytest.mark.parametrize("documents", [[], [""], ["[UNK] [UNK]"]])
def test_an_empty_collection_falls_back_to_tokens(model, tokenizer, documents):
    assert generate(model, build_table(model, tokenizer, documents), [9, 8], 12) == generate(model, None, [9, 8], 12)


@pytest.mark.parametrize("prompt", ["", "[UNK]", "zxqv 𠀀🙂\ud800", "He buys tea. " * 3000])
def test_any_prompt_works(model, tokenizer, corpus, prompt):
    table = build_table(model, tokenizer, [" ".join(corpus.train) * 3, "x" * 3000])
    tokens = joined(generate(model, table, tokenizer.encode(prompt), 80, top_p=0.9, chunks=8))
    assert len(tokens) == 80 and min(tokens) > UNK


def test_retrieval_finds_the_chunk_with_the_rare_word(model, tokenizer, corpus):
    table = build_table(model, tokenizer, [*corpus.train, "Quiz jazz.", *corpus.dev])
    assert table.collection.documents[table.retrieve(tokenizer.encode("the jazz quiz"), 3)[0]] == len(corpus.train)


def test_nucleus_sampling_draws_from_the_nucleus_in_proportion():
    scores, generator = torch.tensor([0.15, 0.5, 0.05, 0.3]).log(), torch.Generator().manual_seed(0)
    drawn = Counter(choose(scores, 0.7, generator) for _ in range(2000))
    assert drawn.keys() == {1, 3} and drawn[1] / 2000 == pytest.approx(0.5 / 0.8, abs=0.03)
    assert choose(scores, 0, generator) == 1
    with pytest.raises(CourseError, match="top_p"):
        choose(scores, 95, generator)


def test_a_table_is_cached_until_the_text_or_the_weights_change(model, tokenizer, corpus, cache, monkeypatch):
    first = build_table(model, tokenizer, corpus.train)
    (path,) = (cache / "phrase-tables").iterdir()
    with monkeypatch.context() as patch:
        patch.setattr(PhraseTable, "encode", None)
        assert torch.equal(build_table(model, tokenizer, corpus.train).rows, first.rows)
    path.write_bytes(path.read_bytes()[:-9] + b"damaged!!")
    assert torch.equal(build_table(model, tokenizer, corpus.train).rows, first.rows)
    assert len(build_table(model, tokenizer, corpus.train[1:]).rows) < len(first.rows)

    model.phrase.end[0].bias.data += 1
    assert not torch.equal(build_table(model, tokenizer, corpus.train).rows, first.rows)
    for use in (lambda: PhraseTable.load(path, model, tokenizer), lambda: generate(model, first, [5])):
        with pytest.raises(CourseError, match="made by other weights"):
            use()


def test_limits_are_named(model, tokenizer, corpus, monkeypatch):
    monkeypatch.setattr(table_module, "MAX_NUMBERS", 500 * model.settings.prefix.width)
    assert build_table(model, tokenizer, corpus.train, limit=300).collection.positions == 300
    with pytest.raises(CourseError, match="limited to 500 positions"):
        build_table(model, tokenizer, corpus.train)
    with pytest.raises(CourseError, match="token-by-token"):
        build_table(*load_cog("shipped-tokens"), corpus.train)
    with pytest.raises(CourseError, match="long enough"):
        held_out_prompts(["Too short."], tokenizer, 5)


@pytest.mark.parametrize("name", ["wikitext2", "law"])
def test_no_prompt_comes_from_a_document_in_the_table(need, name):
    need(name)
    corpus, (_, tokenizer) = as_written(load_documents(name)), load_cog()
    held_out = corpus.test or corpus.dev
    prompts = held_out_prompts(held_out, tokenizer, 100)
    inside, outside = (" ".join(" ".join(part).split()) for part in (corpus.train, held_out))
    assert len(set(prompts)) == 100 and not set(held_out) & set(corpus.train)
    assert all(text.strip()[:20] in outside and (text + truth).strip() not in inside for text, truth in prompts)
    assert all(32 <= len(tokenizer.encode(text)) < 48 for text, _ in prompts)


def test_scores_worked_by_hand():
    texts = ["a b a b a", "c d e f"]  # 2 of 7 pairs, 1 of 5 triples and none of 3 fours stood earlier
    assert [repetition(texts, n) for n in (2, 3, 4)] == pytest.approx([200 / 7, 20, 0])
    assert diversity(texts) == pytest.approx(100 * 5 / 7 * 4 / 5)
    assert pair_overlap("a b a b a b", "A b c a d") == 25 and diversity([""]) == 100


def test_the_bootstrap_agrees_with_the_normal_interval():
    values = torch.randn(400, generator=torch.Generator().manual_seed(0)) + 3
    mean, margin = values.mean().item(), 1.96 * values.std().item() / 20
    assert bootstrap_interval(values.tolist()) == pytest.approx((mean - margin, mean + margin), abs=0.01)
