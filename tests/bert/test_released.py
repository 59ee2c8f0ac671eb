"""Our classes with Google's weights, against transformers."""

import shutil

import pytest
import torch
import transformers

from nbutils import CourseError
from nbutils.bert import fill_blanks, load_released
from nbutils.bert.data import join_segments
from nbutils.corpora import catalogue_pairs, load_documents

ODD_TEXTS = [
    "Café NAÏVE İstanbul ΟΔΟΣ straße ǅ ﬁn e\u0301 한국어 がぎ",
    "a\u00a0b\u2028c\u3000d\x00e\u200bf\ufffdg\x0ch\ue000i",
    "$5+3^2=`x`~y|z <b>don't</b> ##ing … — “q” ≠ ¿",
    "我爱Python３。𠀀豈〇🙂[MASK]x[SEP] [mask] [UNK]",
    "a" * 100 + " " + "a" * 101,
    "",
]


@pytest.fixture(scope="module", params=["bert-base-uncased", "bert-base-chinese"])
def name(request):
    return request.param


@pytest.fixture(scope="module")
def folder(need, name):
    return need(name)["config.json"].parent


@pytest.fixture(scope="module")
def ours(name, folder):
    return load_released(name)


@pytest.fixture(scope="module")
def their_tokenizer(folder):
    return transformers.BertTokenizer.from_pretrained(folder)


def test_the_same_token_ids(need, ours, their_tokenizer):
    need("ntrex"), need("cmrc2018")
    texts = [*ODD_TEXTS, *(side for pair in catalogue_pairs("ntrex") for side in pair), *load_documents("cmrc2018").dev]
    for text, wanted in zip(texts, their_tokenizer(texts, add_special_tokens=False).input_ids, strict=True):
        assert ours[1].encode(text) == wanted, text


@torch.no_grad()
def test_the_same_logits_from_both_heads_on_a_padded_batch(need, name, folder, ours, their_tokenizer):
    need("ntrex")
    (model, tokenizer), language = ours, "zh" if "chinese" in name else "en"
    sentences = [getattr(pair, language) for pair in catalogue_pairs("ntrex")[:8]]
    firsts, seconds = sentences[::2], [sentence + "[MASK]" for sentence in sentences[1::2]]
    inputs = their_tokenizer(firsts, seconds, padding=True, return_tensors="pt")
    tokens, segments = join_segments(
        [list(map(tokenizer.encode, p)) for p in zip(firsts, seconds, strict=True)], tokenizer
    )
    assert torch.equal(tokens, inputs.input_ids) and torch.equal(segments, inputs.token_type_ids) and 0 in tokens

    wanted, states = transformers.BertForPreTraining.from_pretrained(folder).eval()(**inputs), model(tokens, segments)
    words = (model.word_logits(states) - wanted.prediction_logits)[tokens != 0].abs().max()
    sentence = (model.sentence_logits(states) - wanted.seq_relationship_logits).abs().max()
    print(f"{name}: the logits differ by {words:.1e} and {sentence:.1e}")
    assert max(words, sentence) < 1e-4


def test_fills_a_blank(name, ours):
    text, wanted = (
        ("中国的首都是北[MASK]。", "京") if "chinese" in name else ("The capital of France is [MASK].", "paris")
    )
    assert list(fill_blanks(*ours, text, top=1)[0]) == [wanted]


def test_a_damaged_copy_in_a_mirror_is_named(name, folder, tmp_path, monkeypatch):
    copy = shutil.copytree(folder, tmp_path / "models" / name, ignore=shutil.ignore_patterns("*.safetensors"))
    (copy / "model.safetensors").write_text("<html>")
    monkeypatch.setenv("NBUTILS_DATA_MIRROR", str(tmp_path))
    with pytest.raises(CourseError, match=f"{name}/model.safetensors has the wrong hash"):
        load_released(name)
