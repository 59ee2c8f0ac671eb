"""The one set of blocks that every system in the course is built from."""

from nbutils.transformer.attention import MultiHeadAttention, attention_weights, join_heads, split_heads
from nbutils.transformer.biases import distance_penalty
from nbutils.transformer.initialise import quiet_initialise, xavier_initialise
from nbutils.transformer.layers import DecoderLayer, EncoderLayer, FeedForward, Residual
from nbutils.transformer.lora import LoRA, add_lora, merge_lora
from nbutils.transformer.masks import causal_mask, padding_mask, target_mask
from nbutils.transformer.positions import Embedding, sinusoids
from nbutils.transformer.reference import attention_state, pytorch_twin
from nbutils.transformer.roles import Roles, block_roles
from nbutils.transformer.settings import TransformerSettings
from nbutils.transformer.stacks import Decoder, Encoder

__all__ = [
    "Decoder",
    "DecoderLayer",
    "Embedding",
    "Encoder",
    "EncoderLayer",
    "FeedForward",
    "LoRA",
    "MultiHeadAttention",
    "Residual",
    "Roles",
    "TransformerSettings",
    "add_lora",
    "attention_state",
    "attention_weights",
    "block_roles",
    "causal_mask",
    "distance_penalty",
    "join_heads",
    "merge_lora",
    "padding_mask",
    "pytorch_twin",
    "quiet_initialise",
    "sinusoids",
    "split_heads",
    "target_mask",
    "xavier_initialise",
]
