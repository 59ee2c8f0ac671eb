import pytest
import torch

from nbutils.corpora import Spelling
from nbutils.corpora.confusion import ConfusionSets
from nbutils.egcm import read, sentence_scores, sort_mistakes
from nbutils.egcm.baselines import look_up, lookup_table, zero_shot
from nbutils.egcm.scoring import KINDS, false_positive_rate, mended

BLANK = "_" * 60


def toy_sentences(path):
    """The organisers' lines, `id, 0` or `id, place, character, …`, applied to a blank sentence."""
    sentences = []
    for line in path.read_text("utf-8-sig").splitlines():
        cells, text = [cell.strip() for cell in line.split(",")], list(BLANK)
        for place, character in zip(cells[1::2], cells[2::2], strict=False):
            text[int(place) - 1] = character
        sentences.append("".join(text))
    return sentences


@pytest.mark.parametrize(
    ("level", "convention", "precision", "recall"),
    [
        ("detection", "organisers", 4 / 5, 4 / 7),
        ("correction", "organisers", 3 / 4, 3 / 7),
        ("detection", "papers", 4 / 6, 4 / 7),
        ("correction", "papers", 3 / 6, 3 / 7),
    ],
)
def test_the_organisers_worked_example(need, level, convention, precision, recall):
    outputs, truths = map(toy_sentences, need("sighan-official")[2:4])
    pairs = [Spelling(BLANK, truth) for truth in truths]
    wanted = [100 * precision, 100 * recall, 200 * precision * recall / (precision + recall)]
    assert list(sentence_scores(pairs, outputs, level, convention)) == pytest.approx(wanted)
    assert false_positive_rate(pairs, outputs) == pytest.approx(100 / 3)


def test_copying_the_input_scores_zero():
    assert sentence_scores([Spelling("ab", "aa"), Spelling("c", "c")], ["ab", "c"]) == (0, 0, 0)


def test_adjacent_and_isolated_errors_are_scored_apart():
    pairs, outputs = [Spelling("xxcxe", "abcde")], ["axcde"]
    assert mended(pairs, outputs, adjacent=True) == [True, False] and mended(pairs, outputs, adjacent=False) == [True]


def test_each_kind_of_mistake():
    pair, output, gam = Spelling("门门门门大大好", "们们们们大大好"), "门门闷人打巨好", torch.tensor([1, 1] + [0] * 7)
    found = sort_mistakes([pair], [output], [gam], ConfusionSets({}, {}))
    assert {kind: [m.place for m in found[kind]] for kind in KINDS} == {kind: [n] for n, kind in enumerate(KINDS)}


def test_the_lookup_table_needs_a_repeated_and_usual_correction():
    twice = [Spelling("我门", "我们"), Spelling("大门", "大门"), Spelling("在见", "再见"), Spelling("在见", "在见")] * 2
    assert look_up(lookup_table([*twice, Spelling("朋有", "朋友")]), "我门朋有在见大门") == "我们朋有在见大门"


def test_zero_shot_takes_the_best_sound_alike_only_past_its_margin(stand_in, starter):
    bert, tokenizer = stand_in
    text = starter.dev[0].written
    (reading,) = read(bert, tokenizer, [text])
    place = int(reading.ranks.argmax())
    logits = bert.word_logits(reading.blanked[place].float()).detach()
    second, third = logits.topk(3).indices[1:]
    confusions = ConfusionSets({text[place - 1]: "".join(tokenizer.names([third, second]))}, {})
    lead = float(logits[second] - logits[reading.tokens[place]])
    assert zero_shot(bert, tokenizer, confusions, text, reading, lead - 0.01)[place - 1] == tokenizer.tokens[second]
    assert zero_shot(bert, tokenizer, confusions, text, reading, lead + 0.01)[place - 1] == text[place - 1]
