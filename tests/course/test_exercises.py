import re
from collections import Counter

import pytest
import torch

from nbutils.course.exercise_cases import CASES, DRAWN, REPLACES
from nbutils.course.exercises import attempt, judge, verdict
from nbutils.files import course_folder
from nbutils.tools.notebooks import exercise_names, find_lessons, read_notebook, tagged
from nbutils.translation.scoring import ngrams

LESSONS = {path.stem: read_notebook(path) for path in find_lessons()}
BLANKS = {cell.metadata.nbutils.exercise: cell.source for each in LESSONS.values() for cell in tagged(each, "exercise")}

# For each exercise: a piece of the solution, what a learner might write instead, and the advice that this earns.
SLIPS = {
    "exact_match": (".lower()", "", "Ignore case"),
    "coverage": ("counts.most_common(size)", "list(counts.items())[:size]", "not the first"),
    "longest_match": ("range(len(text), 1, -1)", "range(2, len(text) + 1)", "longest word first"),
    "pad_left": ("[PAD] * (longest - len(ids)) + ids", "ids + [PAD] * (longest - len(ids))", "on the right"),
    "rows_per_batch": ("<= budget", "< budget", "all of its budget"),
    "mask_from_lengths": ("None, None, :]", "None, :, None]", "hides queries"),
    "window_mask": ("< window", "<= window", "one too wide"),
    "cosine_weights": ("softmax(dim=-1)", "softmax(dim=0)", "over keys"),
    "prefix_mask": (") | (", ") & (", "not and"),
    "gated_feed_forward": (".relu() *", ".relu() +", "do not add"),
    "rms_norm": (".mean(", ".sum(", "not their sum"),
    "sentence_vector": ("real.sum(dim=1)", "tokens.size(1)", "real tokens"),
    "count_encoder_layer": (" + 2 * 2 * width", "", "LayerNorms"),
    "token_accuracy": ("[wanted != PAD]", "", "Padding must not count"),
    "clip_by_norm": ("max(length, limit)", "length", "short gradient"),
    "inverse_sqrt_factor": ("min(", "max(", "smaller of the two"),
    "smoothed_loss": ("[wanted != PAD]", "", "padding out"),
    "banned_tokens": (" if before == written[-1]", "", "followed the last token"),
    "safe_to_stop": (" / limit**alpha", "", "may grow to `limit`"),
    "consensus": (" / len(one | other)", "", "longest hypothesis wins"),
    "character_recall": ("wanted.total()", "written.total()", "precision"),
    "previous_token_share": ("offset=-1", "offset=1", "next token"),
    "attention_entropy": ("log2", "log", "for bits"),
    "rollout": ("(weights + identity) / 2 @ total", "total @ (weights + identity) / 2", "on the left"),
    "mutual_links": ("&", "|", "not or"),
    "halving_factor": ("//", "/", "stairs"),
    "stop_at": ("return index", "return best", "not where it was best"),
    "parallel_step": (" / len(gradients)", "", "means, not sums"),
    "joint_loss": (" / sum(token_counts)", " / len(losses)", "all the tokens"),
    "unknown_share": ("< min_count", "<= min_count", "exactly min_count"),
    "all_directions": ("tags[j]", "tags[i]", "the target's"),
    "round_trip_examples": ("(guess, real)", "(real, guess)", "guess is the source"),
    "infilling_example": ("elif position - 1 not in hidden", "else", "One <unk>"),
    "fading_weight": (" * 2 * ", " * ", "not l / n"),
    "shifted_targets": ("range(1, count + 1)", "range(count)", "one place on"),
    "word_perplexity": ("2 **", "2.718282 **", "base 2"),
    "top_k_chances": ("-torch.inf", "0", "use -inf"),
    "whole_words": ('("[CLS]", "[SEP]")', "()", "Leave [CLS]"),
    "macro_f1": ("(true + chosen)", "(2 * true)", "recall alone"),
    "segment_ids": (" - is_sep", "", "only earlier"),
    "top_k_accuracy": ("[targets != -100]", "", "nothing is asked"),
    "backward_match": ("pieces.insert(0, ", "pieces.append(", "reading order"),
    "best_span": ("first + 1", "first", "at least two"),
    "start_end_loss": ("end_scores, last)\n", "end_scores, last) * 0\n", "Add the two"),
    "reciprocal_rank": ("(1 / ranks).mean()", "1 / ranks.float().mean()", "before the mean"),
    "rarity_scores": ("import log", "import log2 as log", "natural logarithm"),
    "nucleus": (">= top_p", "> top_p", "reached exactly"),
    "longest_quotation": ("(chunk, start) == stopped", "stopped and chunk == stopped[0]", "where the last one ended"),
    "sign_flip_chance": (">= sum", "> sum", "real signs count"),
    "same_sound": ("c != character and ", "", "itself out"),
    "outside_top_k": ("~(", "(", "opposite of the GAM"),
    "best_possible_recall": (" if wrong", "", "only those that have errors"),
    "tokens_read": ("(n + 2)", "n", "Count [CLS]"),
    "after_softmax": ("(1 - gam)", "gam", "keys to keep"),
    "runs_from": ("< start + length", "<= start + length", "its start and one more"),
    "rival_margin": (".clamp(min=0)", "", "never negative"),
    "masks_per_pass": ("range(passes)", "range(1, passes + 1)", "first pass fills"),
    "both_precisions": (" if o != w", "", "left alone"),
    "score_at_distance": ("distance * rate", "-distance * rate", "anticlockwise"),
    "pool_heads": (".mean(", ".sum(", "not its sum"),
    "tokens_that_fit": ("2 * layers", "layers", "a key and a value"),
    "answer_loss": ("prompt_length - 1 : -1", "prompt_length:", "not its own"),
}
MASKS = ["window_mask", "prefix_mask", "mask_from_lengths", "mutual_links", "outside_top_k", "runs_from"]


def define(name, source):
    names = {"torch": torch, "nn": torch.nn, "Counter": Counter, "PAD": 0, "ngrams": ngrams, "check": id}
    exec(source, names)
    return names[name]


def test_every_exercise_has_cases_and_a_solution_that_cannot_be_imported(solutions):
    assert BLANKS.keys() == solutions.keys() == CASES.keys() - set(REPLACES.values())
    assert DRAWN.keys() == CASES.keys() and REPLACES.keys() <= BLANKS.keys()
    package = "".join(path.read_text("utf-8") for path in course_folder("data").parent.glob("nbutils/**/*.py"))
    assert "def verdict(" in package and not [name for name in CASES if f"def {name}(" in package]


@pytest.mark.parametrize("lesson", list(LESSONS)[1:])
def test_a_lesson_has_four_exercises_and_an_open_question(lesson):
    notebook = LESSONS[lesson]
    assert len(names := exercise_names(notebook)) >= 4 and all(len(CASES[name]) >= 3 for name in names)
    assert any("**To explore.**" in cell.source for cell in notebook.cells)


@pytest.mark.parametrize("name", BLANKS)
def test_the_solution_passes_and_the_blank_does_not(name, solutions):
    passed, message = verdict(define(name, solutions[name]))
    assert passed, message
    assert verdict(define(name, BLANKS[name])) == (False, f"To do: {name} is not written yet.")


@pytest.mark.parametrize("name", BLANKS)
def test_a_typical_mistake_is_named(name, solutions):
    right, wrong, advice = SLIPS[name]
    passed, message = verdict(define(name, solutions[name].replace(right, wrong)))
    assert not passed and advice in message


@pytest.mark.parametrize(
    ("body", "advice"),
    [
        ("pass", "forget to return"),
        ("return 1 / 0", "ZeroDivisionError"),
        ("return __import__('unittest.mock').mock.ANY", "should give"),
        ("return __import__('itertools').count()", "should give"),
        ("return [[10**400] * 3] * 2", "should give"),
    ],
)
def test_odd_results_fail_with_a_message(body, advice):
    passed, message = verdict(define("pad_left", f"def pad_left(x): {body}"))
    assert not passed and advice in message


@pytest.mark.parametrize(
    ("name", "body"),
    [
        ("window_mask", "(n, w): return [[0 <= q - k < w for k in range(n)] for q in range(n)]"),
        ("window_mask", "(n, w): return torch.ones(n, n).tril().triu(1 - w).bool().numpy()"),
        ("rms_norm", "(x): return nn.RMSNorm(x.size(-1))(x)"),
        ("masks_per_pass", "(n, t): return (n * k // t for k in range(t, 0, -1))"),
        ("pad_left", "(s): return nn.utils.rnn.pad_sequence([*map(torch.tensor, s)], True, padding_side='left')"),
        ("attention_entropy", "(w): return torch.special.entr(w).sum(1) / 0.693147"),
        ("masks_per_pass", "(n, t): return [int(n * (1 - k / t)) for k in range(t)]"),
    ],
)
def test_another_right_answer_passes(name, body):
    passed, message = verdict(define(name, f"def {name}{body}"))
    assert passed, message


@pytest.mark.parametrize("name", MASKS)
def test_a_mask_of_numbers_or_an_inverted_one_is_refused_with_the_reason(name, solutions):
    right = define(name, solutions[name])
    for spoil, advice in [
        (torch.Tensor.float, "True and False"),
        (torch.Tensor.long, "True and False"),
        (torch.Tensor.logical_not, "inverted|opposite"),
    ]:
        passed, message = verdict(lambda *given, spoil=spoil: spoil(torch.as_tensor(right(*given))), name)
        assert not passed and re.search(advice, message), message


@pytest.mark.parametrize(
    ("name", "right", "wrong", "advice"),
    [
        ("cosine_weights", "query.norm(dim=-1, keepdim=True)", "query.norm(dim=-1)", "Each query"),
        ("cosine_weights", "key.norm(dim=-1, keepdim=True)", "key.norm(dim=-1)", "Each key"),
        ("rms_norm", ", keepdim=True", "", "keepdim"),
        ("mutual_links", ", keepdim=True", "", "keepdim"),
        ("after_softmax", ", keepdim=True", "", "keepdim"),
        ("sentence_vector", "real.sum(dim=1)", "(tokens != 0).sum(dim=1)", "keepdim"),
        (
            "clip_by_norm",
            ".square().sum() for gradient in gradients).sqrt()",
            ".norm() for gradient in gradients)",
            "do not add up",
        ),
        ("pad_left", "tensor(rows)", "Tensor(rows)", "whole numbers"),
    ],
)
def test_a_mistake_that_no_worked_case_names_earns_advice(name, right, wrong, advice, solutions):
    passed, message = verdict(define(name, solutions[name].replace(right, wrong)))
    assert not passed and advice in message, message


@pytest.mark.parametrize(
    ("name", "body"),
    [
        (
            "smoothed_loss",
            "(x, y, s, f=nn.functional.cross_entropy): return f(x.mT, y, ignore_index=0, label_smoothing=s)",
        ),
        ("smoothed_loss", "(x, y, s): return nn.CrossEntropyLoss(ignore_index=0, label_smoothing=s)(x.mT, y)"),
        ("smoothed_loss", "(x, y, s): return torch._C._nn.cross_entropy_loss(x.mT, y, None, 1, 0, s)"),
        (
            "count_encoder_layer",
            "(w, f): return sum(map(torch.numel, nn.TransformerEncoderLayer(w, 1, f).parameters()))",
        ),
        ("after_softmax", "(x, gam): return x.masked_fill(gam == 1, -torch.inf).softmax(-1)"),
        (
            "clip_by_norm",
            "(gs, limit):\n ws = [g.clone() for g in gs]\n for w, g in zip(ws, gs): w.grad = g\n"
            " nn.utils.clip_grad_norm_(ws, limit)\n return gs",
        ),
    ],
)
def test_a_call_that_the_task_forbids_is_refused(name, body):
    passed, message = verdict(define(name, f"def {name}{body}"))
    assert not passed and "which the task forbids" in message, message


def fingerprint(given):
    return tuple(each.numpy().tobytes() if torch.is_tensor(each) else repr(each) for each in given)


@pytest.mark.parametrize("name", DRAWN)
def test_an_answer_that_remembers_the_visible_cases_fails_under_a_teachers_seed(name):
    remembered = {}

    def learn(*given):
        return remembered.setdefault(fingerprint(given), DRAWN[name].right(*given))

    def recall(*given):
        return remembered.get(fingerprint(given), next(iter(remembered.values())))

    visible = len(attempt(name, learn))
    outcomes = attempt(name, recall, 7)
    assert judge(name, outcomes[:visible])[0] and not judge(name, outcomes, 7)[0]
