"""The numbers of the written problems, and their answers by arithmetic alone. Tests hold them to PyTorch."""

import math
import random
from typing import Any


def draw_givens(chooser: random.Random) -> dict[str, Any]:
    """Under the names that the problems use."""
    d = chooser.choice([128, 192, 256, 320, 384, 448])
    return {
        "logits": chooser.sample(range(-2, 4), 4),
        "right": chooser.randrange(4),
        "alpha": chooser.choice([0.1, 0.2]),
        "sigma_q": chooser.choice([2, 3]),
        "sigma_k": chooser.choice([2, 4, 5]),
        "d": d,
        "h": chooser.choice([4, 8]),
        "d_ff": d * chooser.choice([2, 3, 4]),
        "encoders": chooser.randint(4, 6),
        "decoders": chooser.randint(2, 3),
        "sources": chooser.randrange(3000, 6000, 500),
        "targets": chooser.randrange(6000, 10_000, 500),
        "batch": chooser.choice([16, 32, 64]),
        "n": chooser.randint(24, 40),
        "m": chooser.randint(12, 20),
    }


def derived(givens: dict[str, Any]) -> dict[str, Any]:
    """Problems 1 and 2."""
    logits, alpha, d_k = givens["logits"], givens["alpha"], givens["d"] // givens["h"]
    p = [math.exp(logit) / sum(map(math.exp, logits)) for logit in logits]
    w = [alpha / len(p) + (1 - alpha) * (j == givens["right"]) for j in range(len(p))]
    return {
        "p": p,
        "w": w,
        "loss": -sum(w_j * math.log(p_j) for w_j, p_j in zip(w, p, strict=True)),
        "gradient": [p_j - w_j for w_j, p_j in zip(w, p, strict=True)],
        "gap": math.log(1 + (1 - alpha) * givens["targets"] / alpha),
        "d_k": d_k,
        "spread": givens["sigma_q"] * givens["sigma_k"],
        "own_score": math.sqrt(d_k) * givens["sigma_q"] ** 2,
    }


def counted(givens: dict[str, Any]) -> dict[str, dict[str, int]]:
    """Problems 3 to 5, for a pre-norm `Seq2Seq` with sinusoidal positions and no weight tying."""
    names = ("d", "h", "d_ff", "encoders", "decoders", "sources", "targets", "batch", "n", "m")
    d, h, d_ff, encoders, decoders, sources, targets, batch, n, m = (givens[name] for name in names)

    def layers(counts: dict[str, int]) -> int:
        return encoders * counts["encoder_layer"] + decoders * counts["decoder_layer"]

    size = {"attention": 4 * (d * d + d), "network": 2 * d * d_ff + d_ff + d, "norm": 2 * d}
    size["encoder_layer"] = size["attention"] + size["network"] + 2 * size["norm"]
    size["decoder_layer"] = 2 * size["attention"] + size["network"] + 3 * size["norm"]
    size |= {"embeddings": (sources + targets) * d, "output": targets * d + targets, "tying": targets * d}
    size["total"] = layers(size) + 2 * size["norm"] + size["embeddings"] + size["output"]

    def attention(queries: int, keys: int) -> int:
        return 4 * (queries + keys) * d * d + 4 * queries * keys * d

    flops = {"encoder_layer": attention(n, n) + 4 * n * d * d_ff, "cross": attention(m, n)}
    flops |= {"decoder_layer": attention(m, m) + flops["cross"] + 4 * m * d * d_ff, "output": 2 * m * d * targets}
    flops["pair"] = layers(flops) + flops["output"]
    flops |= {"step": 3 * batch * flops["pair"], "even_at": 2 * d + d_ff}

    memory = {"state": 16 * size["total"], "logits": 4 * batch * m * targets}
    memory["weights"] = 4 * batch * h * (encoders * n * n + decoders * (m * m + m * n))
    memory["cache"] = 4 * 2 * decoders * (m + n) * d
    return {"size": size, "flops": flops, "memory": memory}
