"""A tiny masked model that takes BERT's place where nothing may be downloaded. It is trained in seconds."""

import random
from collections import Counter
from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor

from nbutils.bert import SPECIALS, Bert, WordPiece, recipe_for
from nbutils.bert.model import bert_initialise
from nbutils.corpora import Spelling
from nbutils.egcm.data import mask_separate
from nbutils.egcm.detection import character_ids, chinese_ids
from nbutils.text import pad
from nbutils.training import fit

_CHARACTERS, _LENGTH, _BATCH = 1000, 24, 32


def train_stand_in(
    pairs: Sequence[Spelling], example: str = "", seed: int = 0, device: torch.device | None = None, steps: int = 200
) -> tuple[Bert, WordPiece]:
    """Lesson 10's `quick` BERT, trained on the correct sentences. It knows the common characters, and the example's."""
    sentences, counts = [pair.correct for pair in pairs], Counter("".join(pair.written for pair in pairs).lower())
    common = (character for character, _ in counts.most_common(_CHARACTERS))
    tokenizer = WordPiece(list(dict.fromkeys([*SPECIALS, *example, *common])))
    pieces = [text[start : start + _LENGTH] for text in sentences for start in range(0, len(text), _LENGTH)]
    recipe = recipe_for("quick")
    torch.manual_seed(seed)
    bert = Bert(len(tokenizer), recipe.model.but(max_length=512, shared_hint=False))
    bert_initialise(bert)
    with torch.no_grad():
        bert.embedding.positions.weight.zero_()  # longer sentences will meet positions that were never trained

    def loss(model: Bert, texts: list[str]) -> Tensor:
        tokens = pad([character_ids(text, tokenizer).tolist() for text in texts], device)
        masked = mask_separate(chinese_ids(tokenizer).to(device)[tokens], 0.2)
        shown = tokens.masked_fill(mask_separate(masked, 0.85), tokenizer.mask)  # Encoder_s will see no masks
        logits = model.word_logits(model(shown, torch.zeros_like(tokens))[masked])
        return F.cross_entropy(logits, tokens[masked], reduction="sum") / max(1, len(logits))

    chooser = random.Random(seed)
    batches = [chooser.choices(pieces, k=_BATCH) for _ in range(steps)]
    fit(bert.to(device), recipe.training.adjusted(steps), batches=lambda epoch: batches, loss_function=loss)
    return bert, tokenizer
