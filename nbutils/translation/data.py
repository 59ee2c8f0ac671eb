"""What a translator reads and writes: its two languages, and their tokenizers."""

from typing import Any

from nbutils.corpora import Corpus
from nbutils.errors import CourseError
from nbutils.text import Tokenizer
from nbutils.translation.recipes import Recipe


def new_tokenizers(corpus: Corpus, recipe: Recipe, to: str = "en") -> tuple[Tokenizer, Tokenizer]:
    def tokenizer(language: Any, min_count: int) -> Tokenizer:
        kind = recipe.chinese_tokens if language == "zh" else recipe.english_tokens
        sentences = [getattr(pair, language) for pair in corpus.train]
        return Tokenizer.train(sentences, language, kind, recipe.merges, min_count)

    return tokenizer(source_language(to), 2), tokenizer(to, recipe.target_min_count)


def source_language(to: str) -> str:
    if to not in ("en", "zh"):
        raise CourseError(f"Cannot translate to {to!r}: choose en or zh.")
    return "zh" if to == "en" else "en"
