"""Numbers that are written in words, in either language."""

import re
from decimal import Decimal

from nbutils.text.normalise import Language

_SMALL = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen
    seventeen eighteen nineteen""".split()  # noqa: SIM905
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety".split()  # noqa: SIM905
_VALUES = {word: n for n, word in enumerate(_SMALL)} | {word: 20 + 10 * n for n, word in enumerate(_TENS)}
_SCALES = {"hundred": 100, "thousand": 10**3, "million": 10**6, "billion": 10**9}
_FRACTIONS = {"a quarter of a": "0.25", "three quarters of a": "0.75", "half a": "0.5"}
_ARABIC = r"[0-9]{1,12}+(?>(?:,[0-9]{3}){0,4})(?>(?:\.[0-9]{1,6})?)"


def _english_pattern() -> str:
    scale, digit = rf" (?:{'|'.join(_SCALES)})\b", f"(?:{'|'.join(_SMALL[:10])})"
    small = rf"(?>(?:(?:{'|'.join(_TENS)})(?:[- ]{digit})?|{'|'.join(_SMALL)})\b)"
    first = rf"(?:(?:{_ARABIC}|{'|'.join(_FRACTIONS)}|a|{small}(?: point(?: {digit})+| and a half))(?={scale})|{small})"
    # Each part is smaller than the last, so "two thousand and three thousand" is two numbers.
    number = group = rf"(?>{first}(?: hundred\b(?:(?: and)? {small}(?! hundred))?)?)"
    for word in list(_SCALES)[1:]:
        number = rf"(?>{group} {word}\b(?:(?: and)? {number}(?!{scale}))?|{number})"
    year = rf"(?:eighteen|nineteen|twenty) (?=ten|eleven|twelve|\w+t(?:een|y)\b){small}"
    low = rf"(?:(?P<low>{_ARABIC}|{small})(?: to | or |-)(?=(?:{_ARABIC}|{small}){scale}))?"
    ordinal = "-(?:first|second|third|fourth|fifth|sixth|seventh|eighth|ninth)"
    return rf"(?i:\b{low}(?P<spelt>{year}|{number})(?!{ordinal}))".replace(" ", "[ ]").replace("[-[ ]]", "[- ]")


def _chinese_pattern() -> str:
    digits = "零〇○一二三四五六七八九"
    numeral, scale = f"[{digits}十百千两兩]", "[万亿萬億]"
    decimal = rf"[点點][{digits}](?:[{digits}]{{0,9}}+(?={scale})|[{digits}]{{1,9}}+(?!分))"  # 三点零五分 is a time
    group = rf"(?:{_ARABIC}[百千]?|{numeral}{{1,20}}+(?:{decimal})?)"
    scaled = rf"{group}[ ]?[多余餘]?{scale}{{1,2}}+"
    low = rf"(?:(?P<low>{_ARABIC}|{numeral}{{1,7}}+)[到至或~～-](?={scaled}))?"
    # A guess, such as 几十 or 数百, has no value; and 周三十二点 is Wednesday at twelve.
    skipped = rf"(?:[几幾]|[数數](?=[十百千万萬](?![{digits}]))|(?={scale}|[百千]))(?>(?:{numeral}|{scale})+)"
    skipped += rf"|(?:星期|[礼禮]拜|[周週])[一二三四五六](?={numeral}{{1,3}}[点點])|{numeral}{{1,20}}+[几幾]"
    whole = rf"(?>(?:{scaled}){{1,2}}){group}?|{_ARABIC}[百千]|(?![0-9]){group}"
    return rf"(?P<skipped>{skipped})|{low}(?P<spelt>{whole})"


# Each has a group `spelt`, and in a range such as "two to three million" also `low`. They suit a verbose pattern.
NUMBER_IN_WORDS = {"en": _english_pattern(), "zh": _chinese_pattern()}


def chinese_value(words: str) -> Decimal:
    """A ValueError if it has none, as 三四十 has not."""
    from cn2an import cn2an

    words = re.sub("[ ,多余餘]", "", words).translate(str.maketrans("萬億兩○點", "万亿两〇点"))
    for unit, size in (("亿", 10**8), ("万", 10**4)):
        if unit in words:
            high, _, low = words.rpartition(unit)
            return chinese_value(high) * size + chinese_value(low or "0") * (size // 10 if len(low) == 1 else 1)
    if arabic := re.fullmatch("([0-9.]+)([百千]?)", words):
        return Decimal(arabic[1]) * {"": 1, "百": 100, "千": 1000}[arabic[2]]
    try:
        return Decimal(str(cn2an(re.sub("^[零〇](?=.*[十百千])", "", words), "smart")))
    except KeyError:  # its way of refusing some
        raise ValueError(words) from None


def english_value(words: str) -> Decimal:
    words = re.sub("|".join(_FRACTIONS), lambda fraction: _FRACTIONS[fraction[0]], words.lower().replace(",", ""))
    total, part, place = Decimal(0), Decimal(0), Decimal(1)
    for word in re.split("[- ]", words.replace("and a half", "0.5")):
        if word in _SCALES:
            part, place = part * _SCALES[word], Decimal(1)
            total, part = (total, part) if word == "hundred" else (total + part, Decimal(0))
        elif word == "point":
            place = Decimal("0.1")
        elif word != "and":
            value = Decimal(1 if word == "a" else _VALUES.get(word, word))
            is_year = 18 <= part <= 20 and value >= 10
            part, place = part * (100 if is_year else 1) + value * place, place / 10 if place < 1 else place
    return total + part


def spelt(value: Decimal | int, language: Language, grouped: bool = True) -> str:
    """In words below a hundred, and otherwise in digits."""
    if value % 1:
        return f"{Decimal(value).normalize():f}"
    if (value := int(value)) >= 100:
        if language == "zh" and value % 10**4 == 0:
            return f"{value // 10**8}亿" if value % 10**8 == 0 else f"{value // 10**4}万"
        return f"{value:,}" if language == "en" and grouped else str(value)
    if language == "zh":
        from cn2an import an2cn

        return an2cn(value)
    return _SMALL[value] if value < 20 else _TENS[value // 10 - 2] + f"-{_SMALL[value % 10]}" * bool(value % 10)
