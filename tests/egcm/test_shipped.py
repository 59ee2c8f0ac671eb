"""The shipped corrector, on the released BERT."""

from nbutils.corpora import Spelling
from nbutils.course import read_experiment
from nbutils.egcm import recipe_for
from nbutils.egcm.recipes import ablation_recipes
from nbutils.training import read_checkpoint
from nbutils.training.checkpoints import shipped_folder
from nbutils.training.formats import described

CORRECTED = {
    "今天天汽很好，我门去公园玩。": "今天天气很好，我们去公园玩。",
    "他说：“OK, 我是你的好朋有！” 😀  ＡＢｃ": "他说：“OK, 我是你的好朋友！” 😀  ＡＢｃ",
    "今天天氣很好，我門去公園玩。": "今天天氣很好，我們去公園玩。",
}
UNTOUCHED = ["", "  ", "Their are No Errors here.\t[MASK]", "𠀀𪚥\u2028龘", "我們明天在臺灣見面。", "我今天很高兴。"]


def test_correct_writes_a_line_of_the_same_length_for_each_line(nbutils, need, ascii_locale):
    need("bert-base-chinese")
    long = "他是我的好朋有。" + "We met at school. 我们在学校认识。" * 120
    lines = [*CORRECTED, *UNTOUCHED, long]
    done = nbutils("correct", stdin="\r\n".join(lines).encode("utf-16"), **ascii_locale)
    *short, last, after = done.stdout.split("\n")
    assert (done.returncode, done.stderr, after) == (0, "", "")
    assert short == [*CORRECTED.values(), *UNTOUCHED]
    assert len(long) > 3000 and 6 in Spelling(long, last).errors


def test_without_bert_it_says_what_it_needs_and_where(nbutils, tmp_path):
    done = nbutils(
        "correct", "你好", HF_HOME=tmp_path, HF_HUB_CACHE=tmp_path, HF_HUB_OFFLINE=1, NBUTILS_DATA_MIRROR=tmp_path
    )
    assert done.returncode == 1 and done.stdout == "" and done.stderr.count("\n") == 1
    assert all(part in done.stderr for part in ("models/bert-base-chinese", "NBUTILS_DATA_MIRROR", "model.safetensors"))


def test_what_is_stored_was_made_by_todays_recipes():
    stored = read_experiment("egcm_ablation")
    assert stored["settings"] == described(ablation_recipes())
    assert all([run["seed"] for run in runs] == [0, 1, 2] for runs in stored["runs"].values())
    settings, recipe = read_checkpoint(shipped_folder("egcm"), "EGCM").settings, described(recipe_for("shipped"))
    assert settings["recipe"] | {part: settings[part] for part in ("model", "training")} == recipe
