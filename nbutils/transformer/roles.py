"""What a model tells the optimizer and the initialiser about its weights."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol, runtime_checkable

from torch import nn

from nbutils.transformer.attention import MultiHeadAttention
from nbutils.transformer.layers import DecoderLayer, EncoderLayer, FeedForward
from nbutils.transformer.positions import Embedding

Parts = Sequence[nn.Module | nn.Parameter]
_RELEASED = [f"nbutils.{system}.model" for system in ("translation", "charlm", "bert", "cog", "egcm")]


class Roles(NamedTuple):
    hidden: Parts  # Muon trains the matrices in these, and AdamW all else
    silent: Parts = ()  # zero initialisation sets these: the last map of each sublayer
    small: Parts = ()  # and shrinks these: the tables of token vectors


@runtime_checkable
class DeclaresRoles(Protocol):
    def weight_roles(self) -> Roles: ...


def block_roles(model: nn.Module, *also_hidden: nn.Module) -> Roles:
    """The roles in a model that is made of the course's blocks, whatever it calls them."""
    sublayers = [part for part in model.modules() if isinstance(part, MultiHeadAttention | FeedForward)]
    layers = [part for part in model.modules() if isinstance(part, EncoderLayer | DecoderLayer)]
    # A whole stack, with whatever else has been put into it.
    stacks = [part for part in model.modules() if isinstance(part, nn.ModuleList) and set(part) & set(layers)]
    return Roles(
        hidden=[*stacks, *layers, *sublayers, *also_hidden],
        silent=[part.narrow if isinstance(part, FeedForward) else part.output for part in sublayers],
        small=[part.tokens for part in model.modules() if isinstance(part, Embedding)],
    )


def roles_of(model: nn.Module) -> Roles:
    """What the model declares. The released lessons' models declare nothing, so theirs are told by name."""
    # Nor does a released class speak for the parts that a learner has put into it, or for a subclass.
    altered = any(not type(part).__module__.startswith(("nbutils.", "torch.")) for part in model.modules())
    if isinstance(model, DeclaresRoles) and not (altered and model.weight_roles.__module__ in _RELEASED):
        return model.weight_roles()
    named = list(model.named_parameters())
    return Roles(
        hidden=[weight for name, weight in named if "layers" in name.split(".")],
        silent=[weight for name, weight in named if "attention.output." in name or "feed_forward.narrow." in name],
        small=[weight for name, weight in named if "embedding.tokens." in name],
    )


def weights_in(model: nn.Module, parts: Parts) -> list[nn.Parameter]:
    """Each once, and in the model's own order, by which a stored optimizer numbers them."""
    wanted = {weight for part in parts for weight in (part.parameters() if isinstance(part, nn.Module) else [part])}
    return [weight for weight in model.parameters() if weight in wanted]
