"""The decoder of Llama (Touvron et al., 2023), with grouped-query attention."""

from dataclasses import dataclass
from typing import Annotated, cast

import torch
import torch.nn.functional as F
from pydantic import Field
from torch import Tensor, nn

from nbutils.errors import CourseError
from nbutils.settings import Count, Settings
from nbutils.transformer import Roles, attention_weights, join_heads, split_heads


@dataclass(frozen=True, kw_only=True)
class LlamaSettings(Settings):
    width: Count
    heads: Count
    kv_heads: Count  # of keys and values; each serves a group of the `heads`
    feed_forward: Count
    layers: Count
    rotary_base: Annotated[float, Field(ge=1)] = 10_000

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.width % (2 * self.heads):
            raise CourseError(
                f"A width of {self.width} cannot give each of {self.heads} heads "
                "an even number of components, as rotary positions need."
            )
        if self.heads % self.kv_heads:
            raise CourseError(
                f"{self.heads} heads cannot be shared equally "
                f"among {self.kv_heads} key-value heads."
            )


class RMSNorm(nn.Module):
    """Scales each vector to a root mean square of 1: [..., d_model] in and out."""

    def __init__(self, width: int, epsilon: float = 1e-5) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.ones(width))  # γ
        self.epsilon = epsilon

    def forward(self, x: Tensor) -> Tensor:
        mean_square = x.square().mean(dim=-1, keepdim=True)  # [..., 1]
        rms = torch.sqrt(mean_square + self.epsilon)  # above 0, even if x is 0
        return self.weight * (x / rms)


def rotary_angles(positions: Tensor, d_k: int, base: float) -> Tensor:
    """How far each pair turns at each position: [length] -> [length, d_k / 2]."""
    pairs = torch.arange(d_k // 2, device=positions.device)  # i
    rates = 1 / base ** (2 * pairs / d_k)  # [d_k / 2], from fast to slow
    return positions[:, None] * rates


def rotate(x: Tensor, angles: Tensor) -> Tensor:
    """Turn each pair of components by its own angle, anticlockwise.

    [..., length, d_k], [length, d_k / 2] -> [..., length, d_k]
    """
    # Pair i is component i of the first half, with component i of the second.
    a, b = x.chunk(2, dim=-1)  # each [..., length, d_k / 2]
    cos, sin = angles.cos(), angles.sin()
    turned_a = a * cos - b * sin
    turned_b = a * sin + b * cos
    return torch.cat([turned_a, turned_b], dim=-1)


class SwiGLU(nn.Module):
    """A feed-forward network with a gate: [..., d_model] in and out."""

    def __init__(self, d_model: int, d_ff: int) -> None:
        super().__init__()
        self.gate = nn.Linear(d_model, d_ff, bias=False)  # W_g
        self.widen = nn.Linear(d_model, d_ff, bias=False)  # W_1
        self.narrow = nn.Linear(d_ff, d_model, bias=False)  # W_2

    def forward(self, x: Tensor) -> Tensor:
        gate = F.silu(self.gate(x))  # [..., d_ff]: how much each unit lets through
        content = self.widen(x)  # [..., d_ff]; no activation, so of either sign
        return self.narrow(gate * content)


def grouped_attention(q: Tensor, k: Tensor, v: Tensor, mask: Tensor) -> Tensor:
    """Attention in which neighbouring query heads share a key-value head.

    q and the result: [batch, heads, query, d_k]. k and v: [batch, kv_heads, key, d_k].
    """
    group = q.size(1) // k.size(1)  # how many query heads share one
    # Key-value heads (0, 1) become (0, 0, 1, 1), and not (0, 1, 0, 1).
    k = k.repeat_interleave(group, dim=1)  # [batch, heads, key, d_k]
    v = v.repeat_interleave(group, dim=1)
    weights = attention_weights(q, k, mask)  # [batch, heads, query, key]
    return weights @ v


def extend_cache(cache: dict, k: Tensor, v: Tensor) -> tuple[Tensor, Tensor]:
    """Store a layer's new keys and values, and give all that it has so far."""
    if cache:  # it is empty when the prompt is read
        k = torch.cat([cache["keys"], k], dim=2)  # [batch, kv_heads, key, d_k]
        v = torch.cat([cache["values"], v], dim=2)
    cache["keys"], cache["values"] = k, v
    return k, v


class LlamaAttention(nn.Module):
    """Rotary, grouped self-attention: [batch, length, d_model] in and out."""

    def __init__(self, settings: LlamaSettings) -> None:
        super().__init__()
        self.heads, self.kv_heads = settings.heads, settings.kv_heads
        d_model, d_k = settings.width, settings.width // settings.heads
        self.query = nn.Linear(d_model, d_model, bias=False)
        self.key = nn.Linear(d_model, self.kv_heads * d_k, bias=False)  # narrower
        self.value = nn.Linear(d_model, self.kv_heads * d_k, bias=False)
        self.output = nn.Linear(d_model, d_model, bias=False)

    def forward(
        self, x: Tensor, angles: Tensor, mask: Tensor, cache: dict | None = None
    ) -> Tensor:
        q = split_heads(self.query(x), self.heads)  # [batch, heads, length, d_k]
        k = split_heads(self.key(x), self.kv_heads)  # [batch, kv_heads, length, d_k]
        v = split_heads(self.value(x), self.kv_heads)
        q, k = rotate(q, angles), rotate(k, angles)  # the values are not turned
        if cache is not None:
            k, v = extend_cache(cache, k, v)  # already turned, and not yet repeated
        mixed = grouped_attention(q, k, v, mask)  # [batch, heads, length, d_k]
        return self.output(join_heads(mixed))


class LlamaLayer(nn.Module):
    """Two pre-norm sublayers: [batch, length, d_model] in and out."""

    def __init__(self, settings: LlamaSettings) -> None:
        super().__init__()
        self.attention_norm = RMSNorm(settings.width)
        self.attention = LlamaAttention(settings)
        self.feed_forward_norm = RMSNorm(settings.width)
        self.feed_forward = SwiGLU(settings.width, settings.feed_forward)

    def forward(
        self, x: Tensor, angles: Tensor, mask: Tensor, cache: dict | None
    ) -> Tensor:
        x = x + self.attention(self.attention_norm(x), angles, mask, cache)
        return x + self.feed_forward(self.feed_forward_norm(x))


class Llama(nn.Module):
    """Scores the next token: [batch, length] -> [batch, length, vocabulary]."""

    def __init__(self, vocabulary_size: int, settings: LlamaSettings) -> None:
        super().__init__()
        self.settings = settings
        self.tokens = nn.Embedding(vocabulary_size, settings.width)
        nn.init.normal_(self.tokens.weight, std=settings.width**-0.5)  # of length 1
        layers = [LlamaLayer(settings) for _ in range(settings.layers)]
        self.layers = nn.ModuleList(layers)
        self.norm = RMSNorm(settings.width)

    def states(
        self, ids: Tensor, caches: list[dict] | None = None, start: int = 0
    ) -> Tensor:
        """`caches`, one for each layer, hold the `start` tokens before `ids`."""
        everywhere = torch.arange(start + ids.size(1), device=ids.device)  # [key]
        positions = everywhere[start:]  # [query]: those of `ids`
        mask = everywhere <= positions[:, None]  # causal: [query, key]
        d_k = self.settings.width // self.settings.heads
        angles = rotary_angles(positions, d_k, self.settings.rotary_base)
        x = self.tokens(ids)  # [batch, length, d_model]; no position is added
        for number, layer in enumerate(self.layers):
            x = layer(x, angles, mask, caches[number] if caches else None)
        return self.norm(x)

    def logits(self, states: Tensor) -> Tensor:
        return F.linear(states, self.tokens.weight)  # tied to the embeddings

    def forward(self, ids: Tensor) -> Tensor:
        return self.logits(self.states(ids))

    def weight_roles(self) -> Roles:
        layers = cast(list[LlamaLayer], list(self.layers))
        last = [(one.attention.output, one.feed_forward.narrow) for one in layers]
        return Roles(hidden=layers, silent=[part for two in last for part in two])
