"""One vocabulary and one table of token vectors for both languages, so that one model can go either way."""

from dataclasses import replace

from nbutils.text import Tokenizer, Vocabulary
from nbutils.transformer import TransformerSettings
from nbutils.translation import Seq2Seq


def share_vocabulary(chinese: Tokenizer, english: Tokenizer) -> tuple[Tokenizer, Tokenizer]:
    """Each tokenizer cuts text as before, but both number their tokens from one list."""
    vocabulary = Vocabulary(english.vocabulary.tokens + chinese.vocabulary.tokens)
    return replace(chinese, vocabulary=vocabulary), replace(english, vocabulary=vocabulary)


class SharedSeq2Seq(Seq2Seq):
    """The encoder reads a token with the same vector as the decoder."""

    def __init__(self, source_size: int, target_size: int, settings: TransformerSettings) -> None:
        super().__init__(source_size, target_size, settings)
        self.encoder.embedding.tokens = self.decoder.embedding.tokens
