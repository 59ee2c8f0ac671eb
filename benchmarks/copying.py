"""How often a translator keeps what it must copy, in model-written sentences that no model was trained or tuned on.

A sentence counts if every copy stands in its translation once, as written, and none had to be added in brackets.
Name checkpoint folders, or none for the shipped ones.
"""

import random
import re
import sys
from collections.abc import Sequence
from pathlib import Path

from nbutils.text.numbers import spelt
from nbutils.translation import Translator, beam_search, find_checkpoint

# N is a number, Y a year, P a phone number, A an address, W a Latin word or code, and C a number in Chinese numerals.
_LINES = Path(__file__).with_suffix(".txt").read_text("utf-8").splitlines()
PATTERNS = {"zh": [line for line in _LINES if not line.isascii()], "en": [line for line in _LINES if line.isascii()]}
CODE = ["C++", "iPhone", "main.py", "read_csv", "HTML5", "macOS", "print()"]
WORDS = {"en": CODE, "zh": [*CODE, "Python", "Visual Studio", "Linux", "Excel", "Kubernetes"]}
ADDRESSES = ["li.wei@example.org", "https://example.com/Docs?id=7", "www.example.net/news", "help@example.com"]


def filled(pattern: str, language: str, chooser: random.Random) -> tuple[str, list[str]]:
    wanted: list[str] = []

    def fill(slot: re.Match[str]) -> str:
        choices: dict[str, Sequence] = {
            "N": [chooser.randrange(13, 10 ** chooser.randint(2, 4)) for _ in range(9)],
            "Y": range(1800, 2030),
            "P": [f"+1555{chooser.randrange(10**6, 10**7)}", f"555-0{chooser.randrange(100, 200)}"],
            "C": range(13, 100),
            "A": ADDRESSES,
            "W": WORDS[language],
        }
        value = chooser.choice([each for each in map(str, choices[slot[1]]) if each not in wanted])
        wanted.append(spelt(int(value), "en") if slot[1] == "C" else value)
        return spelt(int(value), "zh") if slot[1] == "C" else value

    return re.sub(r"\{(\w)\}", fill, pattern), wanted


def kept(translation: str, wanted: list[str]) -> bool:
    counts = (len(re.findall(rf"(?<![0-9A-Za-z-]){re.escape(copy)}(?![0-9])", translation, re.I)) for copy in wanted)
    return "[" not in translation and set(counts) == {1}


if __name__ == "__main__":
    for folder in list(map(Path, sys.argv[1:])) or [find_checkpoint("shipped", to) for to in ("en", "zh")]:
        translator, chooser = Translator.load(folder), random.Random(0)
        language = translator.source.language
        cases = [filled(pattern, language, chooser) for pattern in PATTERNS[language] for _ in range(5)]
        outputs = translator.translate([sentence for sentence, _ in cases])
        lost = [
            (text, output) for (text, wanted), output in zip(cases, outputs, strict=True) if not kept(output, wanted)
        ]
        print(f"From {language}: {len(cases) - len(lost)} of {len(cases)} kept, in {len(PATTERNS[language])} patterns")
        unaided = translator.translate([sentence for sentence, _ in cases], search=beam_search)
        print(f"With no second search: {sum(map(kept, unaided, (wanted for _, wanted in cases)))}")
        print(*(f"  {text}  {output}" for text, output in lost[::5]), sep="\n")
