"""Lesson 10's pieces: WordPiece, masking, the embedding, the two losses and the classifier."""

from typing import Any

import torch

from nbutils.bert.classifier import Classifier
from nbutils.bert.data import IGNORE, BertBatch, mask_tokens
from nbutils.bert.loss import pretraining_losses
from nbutils.bert.model import Bert, BertEmbedding, BertSettings
from nbutils.bert.wordpiece import SPECIALS, WordPiece, word_pieces
from nbutils.course.drawn import Draw
from nbutils.course.pieces import Piece

_VOCABULARY = 12
# As in Google's vocabularies, the special tokens are not all at the front.
_TOKENIZER = WordPiece(["[PAD]", *map(str, range(25)), *SPECIALS[1:], *map(str, range(25, 50))])
_NO_SPECIALS = "Never choose a special token or padding: their ids are in `tokenizer.special_ids`."
_ONLY_CHOSEN = "Only a chosen token may change, and every other position has the target IGNORE."
_ORIGINAL = "The target is the original token, in all three cases."
_SHARE = "Choose `share` of the ordinary tokens, and give the rest the target IGNORE."
_HIDDEN = "Of the chosen tokens, 80% become `tokenizer.mask`. Decide that by a second random number."
_REST = "Of the chosen tokens, 10% become a random token and 10% stay: that is half each of those not hidden."
_ORDINARY = "A random token must be an ordinary one, and never a special one."
_GENERATOR = "Hand `generator` to every random draw, so that one seed gives one result."


def _try_pieces(draw: Draw, answer: Any) -> None:
    def letters(count: int) -> str:
        return "".join(draw.random.choices("abc", k=count))

    parts = [letters(draw.random.randint(2, 3)) for _ in range(draw.pick(2, (3, 5), 12))]
    vocabulary = {parts[0], parts[0][0], *(f"##{part}" for part in parts[1:]), "##a", "##b", "##c"}
    for word in ("".join(parts), parts[0], parts[0] + "x", parts[0] + letters(3), "x" + parts[1]):
        draw.call(answer, word, vocabulary)


def _try_masking(draw: Draw, answer: Any) -> None:
    tokens = draw.integers(0, len(_TOKENIZER) - 1, *[(4000,), (40, 100)][draw.number % 2])
    special, seed = torch.tensor(_TOKENIZER.special_ids), draw.random.getrandbits(32)
    ordinary = ~torch.isin(tokens, special)

    def run(given: torch.Tensor, *share: float) -> Any:
        result = draw.call(answer, given, _TOKENIZER, torch.Generator().manual_seed(seed), *share, see=False)
        pair = isinstance(result, tuple | list) and len(result) == 2
        fits = pair and all(torch.is_tensor(t) and (t.shape, t.dtype) == (given.shape, given.dtype) for t in result)
        draw.require(fits, "Return two tensors with the shape and type of `tokens`: what is read, and the targets.")
        return result

    def near(among: torch.Tensor, share: float) -> bool:
        """Within 5.5 standard deviations, which a right answer misses about once in ten million."""
        return abs(among.float().mean().item() - share) < 5.5 * (share * (1 - share) / max(1, len(among))) ** 0.5

    masked, targets = run(tokens, 0.8) if draw.number % 3 else run(tokens)
    chosen = targets != IGNORE
    draw.require(near(chosen[ordinary], 0.8 if draw.number % 3 else 0.15), _SHARE)
    draw.require(not chosen[~ordinary].any(), _NO_SPECIALS)
    draw.require((targets == tokens)[chosen].all(), _ORIGINAL)
    draw.require((masked == tokens)[~chosen].all(), _ONLY_CHOSEN)
    hidden, kept = masked[chosen] == _TOKENIZER.mask, (masked == tokens)[chosen]
    draw.require(near(hidden, 0.8), _HIDDEN)
    draw.require(near(kept, 0.102) and near(~hidden & ~kept, 0.098), _REST)  # a random token may be the same one
    replacements = masked[chosen][~hidden & ~kept]
    draw.require(not torch.isin(replacements, special).any(), _ORDINARY)
    draw.require(len(replacements.unique()) > 12, "Draw a random token for each position, from the whole vocabulary.")
    few = tokens.flatten()[:300]
    draw.require(all(map(torch.equal, run(few, 0.8), run(few, 0.8))), _GENERATOR)


def _settings(draw: Draw) -> BertSettings:
    width = 2 * draw.pick((2, 3), (4, 8), 32)
    return BertSettings(width=width, heads=2, feed_forward=8, encoder_layers=1, max_length=64, embedding_dropout=0.25)


def _input(draw: Draw) -> tuple[torch.Tensor, torch.Tensor]:
    tokens = draw.tokens(draw.pick(2, (3, 5), 16), draw.pick((3, 4), (5, 12), 64), _VOCABULARY)
    return tokens, (torch.arange(tokens.size(1)) >= 2) * (tokens > 0).long()


def _try_embedding(draw: Draw, answer: Any) -> None:
    embedding, (tokens, segments) = draw.build(answer, _VOCABULARY, _settings(draw)), _input(draw)
    draw.call(embedding, tokens, segments, gradients=True)
    trained = draw.call(embedding.train(), tokens, segments, see=False)
    draw.see("the result in training", trained, "Apply dropout last, at the rate `settings.embedding_dropout`.")
    too_long = torch.ones(1, 65, dtype=torch.long)
    draw.refuses("Raise CourseError for an input longer than `settings.max_length`.", embedding, too_long, too_long)


def _try_losses(draw: Draw, answer: Any) -> None:
    model, (tokens, segments) = draw.load(Bert(_VOCABULARY, _settings(draw))), _input(draw)
    targets = draw.integers(5, _VOCABULARY - 1, *tokens.shape).masked_fill(tokens == 0, IGNORE)
    targets[:, 1] = IGNORE
    batch = BertBatch(tokens, segments, targets, torch.arange(len(tokens)) % 2)
    rows, runs = [], []
    model.get_submodule("word_head").register_forward_hook(lambda _, given, __: rows.append(given[0][..., 0].numel()))
    model.register_forward_hook(lambda *_: runs.append(1))
    losses = draw.call(answer, model, batch)
    draw.require(len(runs) == 1, "Run the model once, as `model(…)`, and use its vectors for both losses.")
    draw.require(sum(rows) == (targets != IGNORE).sum(), "Pick out the chosen positions before `word_logits`.")
    draw.gradients(losses, {"the token embeddings": model.get_parameter("embedding.tokens.weight")})
    nothing = draw.call(answer, model.train(), batch._replace(targets=torch.full_like(targets, IGNORE)), see=False)
    draw.require(model.training, "Leave the model's mode alone: in training, dropout must stay on.")
    draw.see("the MLM loss", nothing[0], "With no chosen token the MLM loss is a tensor that holds 0, and not 0 / 0.")


def _try_classifier(draw: Draw, answer: Any) -> None:
    bert, (tokens, _) = Bert(_VOCABULARY, _settings(draw)), _input(draw)
    model = draw.build(answer, bert, draw.pick((2, 3), (2, 7), 7))
    draw.require({*bert.parameters()}.isdisjoint(model.parameters()), "Keep a `deepcopy` of `bert`, not `bert` itself.")
    tokens[-1, 0] = 1  # [UNK] is no padding
    draw.call(model.features, tokens)
    draw.call(model, tokens[:1])
    logits = draw.call(model, tokens)
    draw.gradients(
        logits, {name: model.get_parameter(name) for name in ("bert.embedding.tokens.weight", "head.weight")}
    )


PIECES = [
    Piece(
        right=word_pieces,
        difficulty=2,
        minutes=10,
        task="""
            Return the list of pieces that spell `word`. At each step take the longest piece that fits the front of
            what is left, and never go back on it. Every piece but the first is looked up, and returned, with `##`
            before it. `vocabulary` only answers `in`. If at some step no piece fits, return `["[UNK]"]` alone.
        """,
        hints=[
            "It takes two loops: one over the steps, and one over the lengths to try. Which length comes first?",
            "Whether a piece needs `##` depends only on whether you have taken one yet.",
        ],
        trial=_try_pieces,
        slips={
            "Every piece but the first has `##` before it, in the vocabulary too.": ('"##" if pieces else ""', '""'),
            "Keep the `##` on the pieces that you return.": ("append(mark + word[:end])", "append(word[:end])"),
            "If any part cannot be spelt, the whole word is one [UNK].": ('["[UNK]"]', '[*pieces, "[UNK]"]'),
            "Try the longest piece first, not the shortest.": ("end = len(word)", "end = 1"),
            "All that is left may be one piece: try that too.": ("end = len(word)", "end = max(1, len(word) - 1)"),
        },
    ),
    Piece(
        right=mask_tokens,
        difficulty=3,
        minutes=20,
        task="""
            `tokens` holds ids, in any shape, on the CPU. Return two new tensors of that shape: what the model reads,
            and its targets.

            - Choose each ordinary token with probability `share`, independently of the others. A token is ordinary
              unless its id is in the list `tokenizer.special_ids`, which includes padding. These ids need not be the
              lowest.
            - A chosen token becomes `tokenizer.mask` with probability 0.8, becomes a random ordinary token with
              probability 0.1, and otherwise stays. Ids run from 0 to `len(tokenizer) - 1`.
            - The target is the original token at every chosen position, and `IGNORE` at all the others.

            Take every random number from `generator`. Work on whole tensors, since this runs for every batch.
        """,
        hints=[
            "Make the table above one row at a time, each row a tensor. `torch.rand` takes `generator=`.",
            "`torch.isin` tests ids against a tensor of them. `torch.where` takes from one tensor or another.",
            "List the ordinary ids once, and draw places in that list with `torch.randint`, one for every position.",
        ],
        trial=_try_masking,
        slips={
            _NO_SPECIALS: (" & ~torch.isin(tokens, special)", ""),
            _SHARE: ("choice < share", "choice < 0.15"),
            _ORIGINAL: ("tokens.masked_fill", "masked.masked_fill"),
            _ONLY_CHOSEN: ("chosen & (fate >= 0.9)", "fate >= 0.9"),
            _HIDDEN: ("fate < 0.8", "choice < 0.8"),
            _REST: ("fate >= 0.9", "fate >= 0.8"),
            _ORDINARY: ("ordinary[picks]", "picks"),
            _GENERATOR: ("tokens.shape, generator=generator", "tokens.shape"),
        },
    ),
    Piece(
        right=BertEmbedding,
        difficulty=1,
        minutes=10,
        attributes=("tokens", "positions", "segments", "norm"),
        task="""
            **`__init__`** makes three `nn.Embedding` tables, each `settings.width` wide: `self.tokens` with
            `vocabulary_size` rows, `self.positions` with `settings.max_length`, and `self.segments` with 2. It also
            makes an `nn.LayerNorm` as `self.norm`, and an `nn.Dropout(settings.embedding_dropout)`.

            **`forward`** takes `tokens` and `segments`, both `[batch, length]`. It adds the three vectors of each
            token, with positions counted from 0 and no scaling. It applies the LayerNorm, and then dropout. If the
            input is longer than the position table, it raises `CourseError` with a message that says so.
        """,
        hints=[
            "Every row of the batch has the same positions, so a `[length, d_model]` tensor can broadcast over it.",
            "A table's rows are its `.weight`. If you make position ids instead, put them on `tokens.device`.",
        ],
        trial=_try_embedding,
        slips={
            "Add the segment's vector.": (" + self.segments(segments)", ""),
            "Add the position's vector.": (" + self.positions.weight[:length]", ""),
            "Apply `self.norm` to the sum.": ("self.norm(x)", "x"),
            "Unlike the translator, BERT does not scale the token's vector.": (
                *("self.tokens(tokens)", "self.tokens(tokens) * self.tokens.embedding_dim**0.5"),
            ),
            "Normalise first, and apply dropout last.": ("self.dropout(self.norm(x))", "self.norm(self.dropout(x))"),
        },
    ),
    Piece(
        right=pretraining_losses,
        difficulty=2,
        minutes=15,
        task="""
            Return the pair (MLM loss, NSP loss), each a tensor with no axes. Run `model` once, on `batch.tokens` and
            `batch.segments`, to get the vectors.

            - The MLM loss is the mean cross-entropy over all the batch's chosen positions, which are those where
              `batch.targets` is not `IGNORE`. If there are none, it is 0. `model.word_logits` takes any vectors
              `[..., d_model]`. It is costly, so give it only those of the chosen positions.
            - The NSP loss is the mean cross-entropy of `batch.labels`. `model.sentence_logits` takes all the vectors,
              `[batch, length, d_model]`, and finds `[CLS]` itself.
        """,
        hints=[
            "Indexing `[batch, length, d_model]` with booleans `[batch, length]` gives `[chosen, d_model]`.",
            "A mean of nothing is NaN. `F.cross_entropy` can also give the sum, for you to divide.",
        ],
        trial=_try_losses,
        slips={
            "The MLM loss is a mean over the chosen positions, not a sum.": (" / chosen.sum().clamp(min=1)", ""),
            "Divide by the number of chosen positions, not of all positions.": (
                *("chosen.sum().clamp(min=1)", "chosen.numel()"),
            ),
            "The label 0 is a class like the other: do not ignore it.": ("labels)", "labels, ignore_index=0)"),
            "The answers are in `batch.targets`: `batch.tokens` has them hidden.": (
                "targets[chosen]",
                "tokens[chosen]",
            ),
            "Give the model `batch.segments`.": ("batch.segments)", "0 * batch.segments)"),
            "Return the two losses apart, with MLM first.": ("mlm_loss, nsp_loss", "mlm_loss + nsp_loss"),
        },
    ),
    Piece(
        right=Classifier,
        difficulty=2,
        minutes=15,
        attributes=("bert", "head"),
        task="""
            **`__init__`** keeps a `deepcopy` of `bert` as `self.bert`, and makes `self.head`: an `nn.Linear` from
            `bert.settings.width` to `classes`, with a bias.

            **`features`** takes `tokens`, `[batch, length]`, padded with `PAD`. It calls `self.bert` with every
            segment id 0, and returns each text's mean vector over the tokens that are not padding: `[batch, d_model]`.

            **`forward`** returns the head's logits for those features: `[batch, classes]`.
        """,
        hints=[
            "Multiplying by booleans turns the padding's vectors into zeros. What shape must the booleans have?",
            "`.mean` would divide every row by the same length. What should each row be divided by?",
        ],
        trial=_try_classifier,
        slips={
            "Leave the padding out of the mean.": ("total / real.sum(dim=1)", "states.mean(dim=1)"),
            "Leave the padding's vectors out of the sum too.": ("(states * real)", "states"),
            "Divide by each text's own number of real tokens.": ("real.sum(dim=1)", "tokens.size(1)"),
            "Take the mean of all the real tokens, not [CLS] alone.": ("total / real.sum(dim=1)", "states[:, 0]"),
            "Return logits: the loss does the softmax.": ("features(tokens))", "features(tokens)).softmax(dim=-1)"),
        },
    ),
]
