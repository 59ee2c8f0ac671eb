import json
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sacrebleu.metrics import BLEU

from nbutils import CourseError
from nbutils.translation import score
from nbutils.translation.scoring import bleu_by_hand

TEXTS = {
    "en": (
        ["The cat sat on the <unk>.", "", "i like green tea"],
        ["The cat sat on the mat.", "Hi.", "I like green tea."],
    ),
    "zh": (["我喜欢喝茶。", "", "他在学校"], ["我喜欢喝绿茶。", "你好。", "他在学校。"]),
}


@pytest.mark.parametrize("language", TEXTS)
def test_equals_sacrebleus_command_line(tmp_path, language):
    for name, lines in zip(("out", "ref"), TEXTS[language], strict=True):
        (tmp_path / name).write_text("\n".join(lines) + "\n", "utf-8")
    options = f"ref -i out -l xx-{language} -m bleu chrf -lc --chrf-lowercase -w 6 -b".split()
    printed = subprocess.check_output([sys.executable, "-m", "sacrebleu", *options], cwd=tmp_path)
    scores = score(*TEXTS[language], language)
    assert [scores.bleu, scores.chrf] == pytest.approx(json.loads(printed), abs=1e-5)


words = st.lists(st.sampled_from("ab"), max_size=12)


@given(st.lists(st.tuples(words, words), min_size=1, max_size=8))
def test_by_hand_equals_sacrebleu(pairs):
    outputs, references = zip(*pairs, strict=True)
    wanted = BLEU(smooth_method="none").corpus_score(list(map(" ".join, outputs)), [list(map(" ".join, references))])
    assert bleu_by_hand(outputs, references) == pytest.approx(wanted.score, abs=1e-6)


def test_empty_outputs_score_zero_and_uneven_lists_are_refused():
    assert score([""], ["Hello."]).bleu == 0
    with pytest.raises(CourseError, match="1 translations against 2"):
        score(["a"], ["a", "b"])
