"""Lesson 05's cases: worked by hand, and drawn."""

from itertools import permutations
from typing import Any

from nbutils.course.drawn import Check, Draw
from nbutils.course.exercise_cases import Case

CASES = {
    "banned_tokens": [
        Case(([5, 6, 7, 5],), [6], {"Ban only what has followed the last token.": [5, 6, 7]}),
        Case(([4, 9, 4, 8, 4],), [8, 9], {"Collect every follower, in rising order.": [9, 8]}),
        Case(([4, 4, 4],), [4], {"Name each token once.": [4, 4]}),
        Case(([4, 5],), []),
    ],
    "rank_drafts": [
        Case(([-2.0, -3.0], [2, 6], 1.0), 1, {"Divide by the length, and take the highest score.": 0}),
        Case(([-2.0, -3.0], [2, 6], 0.0), 0, {"Raise the length to the power alpha.": 1}),
        Case(([-4.0, -3.0, -5.0], [4, 1, 9], 0.5), 2),
    ],
    "character_recall": [
        Case(("aab", "abbb", 1), 0.5, {"That is precision: divide by the reference's count.": 2 / 3}),
        Case(("a b", "abc", 2), 0.5, {"Remove the spaces first.": 0}),
        Case(("aaa", "ab", 1), 0.5, {"An n-gram earns credit only as often as the reference has it.": 1.5}),
    ],
    "consensus": [
        Case(
            ([list("abcxyz"), list("ab"), list("abc"), list("x")],),
            2,
            {
                "Divide by the tokens that either has, or the longest hypothesis wins.": 0,
                "Take the most agreement, not the least.": 3,
            },
        ),
        Case(([["a"], ["b"], ["b"]],), 1, {"An equal hypothesis counts too.": 0, "In a tie, take the first.": 2}),
        Case(([["a", "a"]],), 0),
    ],
    "safe_to_stop": [
        Case(
            ([-4.0], [(-1.0, 2)], 1.0, 10),
            False,
            {"An open hypothesis may grow to `limit` tokens, and is then divided by more.": True},
        ),
        Case(
            ([-9.0, -6.0], [(-3.0, 3), (-2.0, 4)], 1.0, 10),
            True,
            {"Compare with the best finished score, after its length penalty.": False},
        ),
        Case(
            ([-2.0], [(-2.0, 4)], 0.0, 10),
            True,
            {"With alpha = 0 nothing is divided, and an equal score does not win.": False},
        ),
    ],
}


def _followers(written: list[int]) -> list[int]:
    found = [written[i + 1] for i in range(len(written) - 1) if written[i] == written[-1]]
    return [token for token in sorted(set(written)) if token in found]


def _try_repeats(draw: Draw, answer: Any) -> None:
    tokens = draw.random.sample(range(4, 4000), draw.pick(3, 4, 8))
    draw.call(answer, draw.random.choices(tokens, k=draw.pick((5, 9), (10, 25), 60)))


def _best_finished(log_probabilities: list[float], lengths: list[int], alpha: float) -> int:
    return sorted(range(len(lengths)), key=lambda i: -log_probabilities[i] * lengths[i] ** -alpha)[0]


def _try_ranking(draw: Draw, answer: Any) -> None:
    for alpha in (0.3, 0.6, 1.0):
        lengths = [draw.pick((1, 9), (2, 40)) for _ in range(draw.pick((3, 4), 5, 12))]
        draw.call(answer, [-length * draw.random.uniform(0.2, 1.5) for length in lengths], lengths, alpha)


def _none_can_win(open_log_ps: list[float], finished: list[tuple[float, int]], alpha: float, limit: int) -> bool:
    hopes = [log_p / limit**alpha for log_p in open_log_ps]
    return any(all(log_p / length**alpha >= hope for hope in hopes) for log_p, length in finished)


def _try_stopping(draw: Draw, answer: Any) -> None:
    alpha, limit = draw.random.choice([0.0, 0.6, 1.0]), draw.pick((8, 12), (15, 30), 60)
    finished = [(-draw.random.uniform(1, 6), draw.random.randint(2, 6)) for _ in range(draw.pick((2, 3), (1, 5)))]
    level = max(log_p / length**alpha for log_p, length in finished) * limit**alpha
    for share in draw.random.sample([0.95, 1.05], 2):  # the best open one just can, or just cannot, catch up
        open_log_ps = [level * (share + behind) for behind in range(draw.pick(2, (1, 5)))]
        draw.call(answer, draw.random.sample(open_log_ps, len(open_log_ps)), finished, alpha, limit)


def _share_recalled(output: str, reference: str, n: int) -> float:
    texts = ["".join(text.split()) for text in (output, reference)]
    ours, theirs = ([text[i : i + n] for i in range(len(text) - n + 1)] for text in texts)
    return sum(min(ours.count(gram), theirs.count(gram)) for gram in set(theirs)) / len(theirs)


def _try_recall(draw: Draw, answer: Any) -> None:
    words = ["the", "then", "he", "hen", "net", "ten"]
    output, reference = (" ".join(draw.random.choices(words, k=draw.pick((2, 4), (5, 9), 25))) for _ in range(2))
    draw.call(answer, output, reference, draw.pick((1, 3), (2, 5), 6))


def _agreements(hypotheses: list[list[str]]) -> list[float]:
    totals = [0.0] * len(hypotheses)
    for (i, one), (_, other) in permutations(enumerate(hypotheses), 2):
        totals[i] += len(set(one).intersection(other)) / len(set(one + other))
    return totals


def _most_agreed(hypotheses: list[list[str]]) -> int:
    return max(range(len(hypotheses)), key=_agreements(hypotheses).__getitem__)


def _try_consensus(draw: Draw, answer: Any) -> None:
    words, tried = "abcdefghijklmnopqrst"[: draw.pick(6, 10, 20)], 0
    while tried < 3:
        hypotheses = [draw.random.choices(words, k=draw.pick((1, 5), (3, 12))) for _ in range(draw.pick(4, 5, 10))]
        second, first = sorted(_agreements(hypotheses))[-2:]
        if first - second > 1e-3:  # or rounding would choose the winner
            draw.call(answer, hypotheses)
            tried += 1


DRAWN = {
    "banned_tokens": Check(
        _followers,
        _try_repeats,
        {
            "Ban what came after the last token, not before it.": (
                "[written[i + 1]",
                "[written[i]",
                "if written[i] ==",
                "if written[i + 1] ==",
            )
        },
    ),
    "rank_drafts": Check(_best_finished, _try_ranking),
    "safe_to_stop": Check(
        _none_can_win,
        _try_stopping,
        {
            "Every open hypothesis must be unable to win, wherever it stands in the list.": (
                "in hopes",
                "in hopes[:1]",
            ),
        },
    ),
    "character_recall": Check(
        _share_recalled,
        _try_recall,
        {
            "Count repeats, and not only the different n-grams.": (
                "min(ours.count(gram), theirs.count(gram))",
                "gram in ours",
                "len(theirs)",
                "len(set(theirs))",
            )
        },
    ),
    "consensus": Check(_most_agreed, _try_consensus),
}
REPLACES = {"safe_to_stop": "rank_drafts"}
