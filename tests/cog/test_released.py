"""GPT-2 and BERT in CoG's classes."""

from dataclasses import replace

import pytest
import torch
import transformers

from nbutils.cog import (
    build_table,
    generate,
    judged_perplexity,
    load_gpt2,
    new_cog,
    prepare,
    recipe_for,
    tokenizer_for,
    train_cog,
)


@torch.no_grad()
def test_the_judge_gives_the_perplexity_that_transformers_does(need):
    folder = need("distilgpt2")["config.json"].parent
    (judge, tokenizer), prompt, rest = load_gpt2("distilgpt2"), " The café's lobster (龙虾) lives", " in the Atlantic."
    ids = transformers.PreTrainedTokenizerFast(tokenizer_file=str(folder / "tokenizer.json")).encode(prompt + rest)
    assert [token - 2 for token in tokenizer.encode(prompt + rest)] == ids
    labels = torch.tensor([[-100] * (len(ids) - 3) + ids[-4:]])
    loss = (
        transformers.GPT2LMHeadModel.from_pretrained(folder).eval()(torch.tensor([[50256, *ids]]), labels=labels).loss
    )
    assert judged_perplexity(judge, tokenizer, [prompt], [rest]) == pytest.approx(loss.exp().item(), rel=1e-4)


def test_the_paper_recipe_trains_both_released_encoders_and_writes(need, corpus):
    need("distilgpt2"), need("bert-base-uncased")
    paper = recipe_for("paper").adjusted(steps=2)
    settings = replace(
        paper.model,
        released=("distilgpt2", "bert-base-uncased"),  # GPT-2's smaller twin spares the tests a download
        prefix=replace(paper.model.prefix, max_length=16),
        phrase=replace(paper.model.phrase, max_length=16),
    )
    recipe = replace(paper, model=settings, chunk=16, sources=2, training=replace(paper.training, evaluations=1))
    tokenizer = tokenizer_for(corpus, recipe)
    model = new_cog(recipe.model, tokenizer)
    watched = model.prefix.encoder.layers[0].feed_forward.widen, model.phrase.encoder.bert.layers[0].feed_forward.widen
    before = [layer.weight.clone() for layer in watched]
    train_cog(model, prepare(replace(corpus, dev=["He buys tea at the shop."]), tokenizer, recipe), recipe)
    assert not any(torch.equal(layer.weight, old) for layer, old in zip(watched, before, strict=True))
    assert generate(model, build_table(model, tokenizer, corpus.train[:1], limit=40), tokenizer.encode("He"), 4)

    reader, chunk = model.phrase.encoder, tokenizer.encode("The lobsters [UNK] swim.")
    pieces, places = reader.align(chunk)
    names = [reader.pieces.tokens[pieces[place - 1]] for place in places]
    assert list(zip(tokenizer.names(chunk), names, strict=True))[1:4] == [
        ("lob", "lobster"),
        ("sters", "##s"),
        ("[UNK]", "[UNK]"),
    ]
