"""Models and sentences on which to try a search: translations of many lengths, and no near tie to decide one."""

import math
from typing import Any

import torch
from torch import Tensor, nn

from nbutils.course.drawn import Draw
from nbutils.course.guards import Refused
from nbutils.text import EOS, PAD
from nbutils.transformer import TransformerSettings
from nbutils.translation.decoding import beam_search
from nbutils.translation.model import Seq2Seq

_SOURCE_SIZE = 100
_ROWS = 1009  # of the table: a prime, so that prefixes spread over all of it
_ENDINGS = 9
_NUDGE = 1e-3  # far more than rounding moves a logit
_CLEAR: dict[int, list[int]] = {}  # each case's usable sentences, which are found once


class TableModel(nn.Module):
    """Stands in for a Seq2Seq, at a fraction of its cost: the source and the whole prefix pick a row of logits."""

    def __init__(self, draw: Draw, vocabulary: int, max_length: int) -> None:
        super().__init__()
        self.settings = TransformerSettings(max_length=max_length)
        self.table = nn.Parameter(1.5 * torch.randn(_ROWS, vocabulary, generator=draw.generator), requires_grad=False)
        self.table[:, :EOS] -= 12  # so that it writes no other special token
        self.mixers = draw.integers(1, _ROWS - 1, max_length)
        # A source's first id says around which position <eos> is likely, or that it never is.
        distances = (torch.arange(max_length) - torch.arange(_ENDINGS)[:, None]).abs()
        self.ending = torch.zeros(*distances.shape, vocabulary)
        self.ending[..., EOS] = math.log(vocabulary - EOS) - 0.5 * distances
        self.ending[0, :, EOS] = -12
        self.expect(math.inf, "")

    def expect(self, most_decodes: float, advice: str) -> None:
        """Count from 0 again, and refuse with this advice once the decoder has run too often."""
        self.encodes, self.decodes, self.most_decodes, self.advice = 0, 0, most_decodes, advice

    def encode(self, source: Tensor) -> Tensor:
        self.encodes += 1
        return source[..., None] + 1.0

    def decode(self, target: Tensor, memory: Tensor, source: Tensor) -> Tensor:
        self.decodes += 1
        if self.decodes > self.most_decodes:
            raise Refused(self.advice)
        if not isinstance(target, Tensor) or target.ndim != 2 or target.is_floating_point() or not target.size(1):
            raise Refused("`model.decode` takes a tensor of ids, `[batch, target]`, which begins with `SOS`.")
        if target.device != source.device:
            raise Refused("Make the decoder's input on `source.device`, or it cannot be used on a GPU.")
        if (length := target.size(1)) > self.settings.max_length:
            raise Refused("The decoder was given more than `max_length` positions. Stop at the length limit.")
        if source.is_meta:
            return torch.randn(*target.shape, self.table.size(1))
        sentence = (memory[..., 0].long() * (source != PAD) * self.mixers[: source.size(1)]).sum(dim=1) % _ROWS
        rows = ((target * self.mixers[:length]).cumsum(dim=1) + sentence[:, None]) % _ROWS
        return self.table[rows] + self.ending[source[:, 0] % _ENDINGS, :length]

    def forward(self, source: Tensor, target: Tensor) -> Tensor:
        return self.decode(target, self.encode(source), source)


def _real_model(draw: Draw) -> Seq2Seq:
    settings = TransformerSettings(
        width=32, heads=4, feed_forward=32, encoder_layers=1, decoder_layers=1, max_length=16
    )
    draw.load(model := Seq2Seq(_SOURCE_SIZE, 200, settings).requires_grad_(False))
    model.output.weight.mul_(3)[EOS] = 0
    model.output.bias[:EOS] = -12
    ids = draw.integers(4, _SOURCE_SIZE - 1, 8, 6)
    model.output.bias[EOS] = model(ids, ids).amax(dim=-1).quantile(0.15)  # so that <eos> wins now and then
    return model


def _clear_rows(model: Seq2Seq, source: Tensor, beam: int, alpha: float, close_races: bool) -> list[int]:
    """Two opposite nudges to the logits decide a near tie in opposite ways, so its sentence is left out."""
    weight, results = [*model.parameters()][-1], []
    held = weight.clone()
    noise = torch.randn(weight.shape, generator=torch.Generator().manual_seed(0))
    for nudge in (_NUDGE, -_NUDGE):
        weight.copy_(held + nudge * noise)
        results.append(beam_search(model, source, beam, alpha))
    weight.copy_(held)
    rows = [row for row in range(len(source)) if results[0][row] == results[1][row]]
    if close_races:  # the few sentences that a slightly wrong length penalty would change come first
        otherwise = beam_search(model, source, beam, 0.8)
        rows.sort(key=lambda row: otherwise[row] == results[0][row])
    return rows


def drawn_model(draw: Draw) -> Any:
    """A real Seq2Seq for the largest case. The vocabulary of case 6 is smaller than some beams."""
    if draw.size == 2:
        return _real_model(draw)
    return TableModel(draw, 7 if draw.number == 6 else draw.pick((7, 9), (10, 30)), draw.pick(10, 13)).eval()


def drawn_source(draw: Draw, model: Seq2Seq, batch: int, beam: int = 1, alpha: float = 1.0) -> Tensor:
    """Up to `batch` padded sentences, so short that their length limits differ, and are soon reached."""
    close_races = beam > 1 and draw.number in (0, 1, 3)
    source = draw.tokens(32 if close_races else batch + 1, draw.pick(2, 3, 6), _SOURCE_SIZE)
    if draw.number in (2, 5, 8):
        source[0, 0] = _ENDINGS  # it never ends, and its limit is not the largest
    if beam == 1 and isinstance(model, TableModel):  # nothing is added up, so nothing is rounded
        return source[:batch]
    if (case := draw.random.getrandbits(64)) not in _CLEAR:
        _CLEAR[case] = _clear_rows(model, source, beam, alpha, close_races)
    return source[_CLEAR[case][:batch]]
