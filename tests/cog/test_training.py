import math

import pytest
import torch

from nbutils import CourseError
from nbutils.cog import CogBatch, list_spans, load_cog, lookup_scores, make_batch, new_cog, train_cog
from nbutils.cog.loss import candidate_scores, cog_losses, info_nce
from nbutils.cog.scoring import phrase_ranks
from nbutils.training import read_checkpoint
from nbutils.training.checkpoints import shipped_folder


@pytest.fixture
def batch(material):
    return make_batch(material.train[:3], material.chunks, longest=8, sources=20)


def test_each_target_spells_the_text_that_follows_its_question(batch, tokenizer):
    text, flat, kinds = batch.text[:, 1:].flatten(), batch.sources.flatten(), set()
    for at, target in zip(batch.asked.tolist(), batch.targets.tolist(), strict=True):
        kinds.add(copied := (span := target - len(tokenizer)) >= 0)
        answer = flat[batch.spans.first[span] : batch.spans.last[span] + 1].tolist() if copied else [target]
        assert text[at : at + len(answer)].tolist() == answer
    assert True in kinds and len(batch.sources) <= 20


def test_a_training_text_never_copies_from_its_own_document(material):
    own = material.chunks.chunks[material.chunks.documents == 0].tolist()
    sources = make_batch(material.train[material.train.documents == 0], material.chunks, 8, 999).sources.tolist()
    assert sources and not [chunk for chunk in sources if chunk in own]


def test_a_query_sees_no_later_token_and_a_phrase_sees_its_whole_chunk(model):
    a, b = torch.tensor([[5, 6, 7, 8]]), torch.tensor([[5, 6, 7, 9]])
    assert (model.prefix(a) != model.prefix(b)).any(dim=-1).tolist() == [[False, False, False, True]]
    assert (model.phrase(a)[0] != model.phrase(b)[0]).any(dim=-1).all()
    torch.testing.assert_close(model.phrase(torch.tensor([[5, 6, 7, 8, 0, 0]]))[1][:4], model.phrase(a)[1])


def test_a_target_is_never_its_own_negative():
    scores, words = torch.tensor([[1.0, 2.0, 50.0, 0.0]], requires_grad=True), torch.tensor([7, 8, 8, 9])
    (loss := info_nce(scores, torch.tensor([1]), words)).backward()
    assert loss.item() == pytest.approx(-math.log(math.e**2 / (math.e + math.e**2 + 1)))
    assert scores.grad.sign().tolist() == [[1, -1, 0, 1]]


def test_both_losses_against_a_loop_over_questions_and_candidates(model, batch, tokenizer):
    (starts, ends), flat, length = model.phrase(batch.sources), batch.sources.flatten().tolist(), batch.text.size(1) - 1
    pairs = list(zip(batch.spans.first.tolist(), batch.spans.last.tolist(), strict=True))
    words = [[token] for token in range(len(tokenizer))] + [flat[a : b + 1] for a, b in pairs]
    embeddings = model.prefix.encoder.embedding.tokens.weight
    vectors = torch.stack([*embeddings, *(torch.cat([starts[a], ends[b]]) for a, b in pairs)])
    phrase_terms = []
    for at, target in zip(batch.asked.tolist(), batch.targets.tolist(), strict=True):
        query = model.prefix(batch.text[None, at // length, : at % length + 1])[0, -1]
        torch.testing.assert_close(candidate_scores(model, query[None], batch)[0], vectors @ query, atol=1e-4, rtol=0)
        rivals = [n for n in range(len(words)) if n == target or words[n] != words[target]]
        phrase_terms.append((vectors[rivals] @ query).logsumexp(0) - vectors[target] @ query)
    token_terms = []
    for row in batch.text:
        chances = (model.prefix(row[None, :-1])[0] @ embeddings.T).log_softmax(-1)
        token_terms += [-chances[place, token] for place, token in enumerate(row[1:]) if token]
    wanted = torch.stack(phrase_terms).mean(), torch.stack(token_terms).mean()
    torch.testing.assert_close(cog_losses(model, batch), wanted)


def test_the_phrase_loss_trains_both_encoders(model, batch):
    cog_losses(model, batch)[0].backward()
    assert not [name for name, p in model.named_parameters() if p.grad is None or not p.grad.any()]


def test_ranks_count_words_once_and_ties_against_the_target():
    scores, words = torch.tensor([[9.0, 8, 1, 5, 5]] * 3), torch.tensor([4, 4, 6, 6, 7])
    assert phrase_ranks(scores, words, torch.tensor([1, 2, 4])).tolist() == [1, 3, 3]


def test_the_lookup_prefers_a_longer_shared_lead_and_then_commoner_words():
    sources = torch.tensor([[9, 3, 4, 5], [2, 3, 6, 7], [8, 8, 4, 5]])
    spans = list_spans(sources, torch.ones(10, dtype=torch.bool), longest=2)
    batch = CogBatch(torch.tensor([[0, 2, 3, 6]]), sources, spans, torch.tensor([2]), torch.tensor([0]))
    assert spans.first[lookup_scores(batch)[0].topk(3).indices].tolist() == [6, 2, 10]


def test_a_resumed_run_equals_a_straight_one_and_loads(material, tokenizer, recipe, tmp_path):
    straight, resumed = new_cog(recipe.model, tokenizer), new_cog(recipe.model, tokenizer)
    history = train_cog(straight, material, recipe)
    train_cog(resumed, material, recipe, folder=tmp_path / "run", stop_after=3)
    assert train_cog(resumed, material, recipe, folder=tmp_path / "run", resume=True).losses == pytest.approx(
        history.losses
    )
    loaded, its_tokenizer = load_cog(tmp_path / "run")
    torch.testing.assert_close(loaded.state_dict(), straight.state_dict(), atol=2e-3, rtol=2e-3)
    assert its_tokenizer.encode("He buys tea.") == tokenizer.encode("He buys tea.")
    with pytest.raises(CourseError, match="not a CoG model"):
        load_cog(shipped_folder("bert"))


def test_the_shipped_rival_differs_only_in_its_phrases():
    ours, theirs = (read_checkpoint(shipped_folder(name), "CoG") for name in ("cog", "cog-tokens"))
    assert ours.vocabulary == theirs.vocabulary and ours.settings["training"] == theirs.settings["training"]
    assert ours.settings["model"] | {"phrase": None} == theirs.settings["model"]
    assert ours.settings["recipe"] | {"sources": 0} == theirs.settings["recipe"]
