"""The corrector's output head: BERT's own, with the course's two hints."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from nbutils.bert import Bert
from nbutils.egcm.alphabet import LIKENESS, Alphabet
from nbutils.egcm.reading import Reading
from nbutils.egcm.settings import EgcmSettings


class OutputHead(nn.Module):
    """From the decoder's vectors to a score for every character of the alphabet."""

    def __init__(self, bert: Bert, alphabet: Alphabet, settings: EgcmSettings) -> None:
        super().__init__()
        self.settings = settings
        self.borrowed = (bert.word_head.layers,)  # in a tuple, so that it is neither trained nor saved
        # These come from BERT and the alphabet, so a checkpoint need not hold them.
        self.characters = nn.Buffer(bert.embedding.tokens.weight.detach()[alphabet.ids], persistent=False)
        self.bias = nn.Buffer(bert.word_head.bias.detach()[alphabet.ids], persistent=False)
        self.places = nn.Buffer(alphabet.places, persistent=False)
        self.likeness = nn.Buffer(alphabet.likeness, persistent=False)
        self.widen = nn.Linear(settings.width, bert.settings.width)
        self.trust = nn.Linear(settings.width, 2)  # in Encoder_s, and in the detector
        self.hint = nn.Linear(settings.width, len(LIKENESS))
        with torch.no_grad():  # start as a simple rule: BERT's scores, damped, and more for a likelier slip
            for layer in (self.widen, self.trust, self.hint):
                layer.weight.zero_()
            self.widen.bias.zero_()
            self.trust.bias.copy_(torch.tensor([0.15, 0.4] if settings.detector_hint else [0.35, 0.0]))
            self.hint.bias.copy_(torch.linspace(-4.5, 4.5, len(LIKENESS)))

    def forward(self, x: Tensor, reading: Reading) -> Tensor:
        """At the masked places alone: [count, width] -> [count, alphabet]."""
        transform, trust = self.borrowed[0], self.trust.bias + 0.1 * F.linear(x, self.trust.weight)
        vectors = trust[:, :1] * transform(reading.states) + self.widen(x)  # the decoder amends what BERT saw there
        if self.settings.detector_hint:
            vectors = vectors + trust[:, 1:] * transform(reading.blanked)
        logits = F.linear(vectors, self.characters) + trust.sum(dim=1, keepdim=True) * self.bias
        if self.settings.likeness_hint:
            kinds = self.likeness[self.places[reading.tokens]]  # [count, alphabet]
            logits = logits + self.hint(x).gather(1, kinds.long())
        return logits
