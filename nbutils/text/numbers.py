"""Numbers that are written in words, in either language."""

import re

from nbutils.text.normalise import Language

_SMALL = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen
    seventeen eighteen nineteen""".split()  # noqa: SIM905
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety".split()  # noqa: SIM905
_VALUES = {word: n for n, word in enumerate(_SMALL)} | {word: 20 + 10 * n for n, word in enumerate(_TENS)}
_SCALES = {"hundred": 100, "thousand": 10**3, "million": 10**6, "billion": 10**9}

_BELOW_100 = rf"(?:(?:{'|'.join(_TENS)})(?:[-\ ](?:{'|'.join(_SMALL[1:10])}))?|{'|'.join(_SMALL)})\b"
_SCALE = rf"\ (?:{'|'.join(_SCALES)})\b"
# An ordinal such as twenty-first is left alone. Both patterns may stand in a verbose one.
ENGLISH_NUMBER = (
    rf"(?i:\b(?:[0-9][0-9.]{{0,9}}(?={_SCALE})|a(?={_SCALE})|{_BELOW_100})"
    rf"(?:(?:{_SCALE})++(?:(?:\ and)?\ {_BELOW_100})?)*+(?!-(?:first|second|third|\w+th)\b))"
)
_NUMERAL = "零〇一二三四五六七八九十百千万亿两萬億兩"
# Not after 几 or 数, which make it a guess, nor as the name of a weekday.
CHINESE_NUMBER = (
    rf"(?<![几幾数數期拜{_NUMERAL}])"
    rf"(?:[0-9][0-9.]{{0,9}}[万亿萬億]++|(?![百千万亿萬億])[{_NUMERAL}]{{1,20}}+(?![几幾]))"
)


def chinese_value(words: str) -> int:
    """A ValueError if it has none. Digits with no unit, as in 一九八七, need three: 两三 means "two or three"."""
    from cn2an import cn2an

    words = words.translate(str.maketrans("萬億兩", "万亿两"))
    idiom = re.fullmatch(r"(.)\1(.)\2", words)  # 三三两两
    if not re.search("[十百千万亿]", words) and (len(words) == 2 or idiom or re.match("[零〇两].", words)):
        raise ValueError(words)
    return round(cn2an(words, "smart"))


def english_value(words: str) -> int:
    total, part = 0.0, 0.0
    for word in re.split("[- ]", words.lower()):
        if word == "hundred":
            part *= 100
        elif word in _SCALES:
            total, part = total + part * _SCALES[word], 0
        elif word != "and":
            part += 1 if word == "a" else _VALUES[word] if word in _VALUES else float(word)
    return round(total + part)


def spelt(value: int, language: Language, is_year: bool = False) -> str:
    """In words below a hundred, and otherwise in digits."""
    if value >= 100:
        if language == "zh" and value % 10**4 == 0:
            return f"{value // 10**8}亿" if value % 10**8 == 0 else f"{value // 10**4}万"
        return f"{value:,}" if language == "en" and not (is_year and value < 10**4) else str(value)
    if language == "zh":
        from cn2an import an2cn

        return an2cn(value)
    return _SMALL[value] if value < 20 else _TENS[value // 10 - 2] + f"-{_SMALL[value % 10]}" * bool(value % 10)
