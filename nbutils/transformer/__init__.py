"""The one set of blocks that every system in the course is built from."""

from nbutils.transformer.attention import MultiHeadAttention, attention_weights, join_heads, split_heads
from nbutils.transformer.biases import distance_penalty
from nbutils.transformer.initialise import quiet_initialise, xavier_initialise
from nbutils.transformer.layers import DecoderLayer, EncoderLayer, FeedForward, Residual
from nbutils.transformer.masks import causal_mask, padding_mask, target_mask
from nbutils.transformer.positions import Embedding, sinusoids
from nbutils.transformer.roles import Roles, block_roles
from nbutils.transformer.settings import TransformerSettings
from nbutils.transformer.stacks import Decoder, Encoder

__all__ = [
    "distance_penalty",
    "Roles",
    "block_roles",
    "quiet_initialise",
    "xavier_initialise",
    "Decoder",
    "DecoderLayer",
    "Embedding",
    "Encoder",
    "EncoderLayer",
    "FeedForward",
    "MultiHeadAttention",
    "Residual",
    "TransformerSettings",
    "attention_weights",
    "causal_mask",
    "join_heads",
    "padding_mask",
    "sinusoids",
    "split_heads",
    "target_mask",
]
