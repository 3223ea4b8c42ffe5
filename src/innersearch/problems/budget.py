"""Section 2.3's architecture budget, measured on real weights."""

from typing import NamedTuple

from innersearch.model.gain import gain_from_above
from innersearch.model.transformer import Transformer, operator_norm


class Budget(NamedTuple):
    layers: int  # K
    heads: int  # J
    token_width: int  # p
    ffn_depth: int  # L_ffn
    ffn_width: int  # W_ffn
    value_norm: float  # Λ_V
    score_norm: float  # Λ_B
    ffn_norm: float  # Λ_ffn
    ffn_gain: float  # c_ffn, from above; infinite given a bias


def measure_budget(model: Transformer) -> Budget:
    norms = [[operator_norm(weight) for weight, _ in ffn] for ffn in model.ffns]
    bias = max(float(abs(bias).max()) for ffn in model.ffns for _, bias in ffn)
    return Budget(
        layers=len(model.layers),
        heads=max(map(len, model.layers)),
        token_width=model.layout.width,
        ffn_depth=max(map(len, model.ffns)),
        ffn_width=max(weight.shape[0] for ffn in model.ffns for weight, _ in ffn),
        value_norm=max(operator_norm(head.value) for head in model.heads.values()),
        score_norm=max(operator_norm(head.score) for head in model.heads.values()),
        ffn_norm=max(bias, *map(max, norms)),
        ffn_gain=max(map(gain_from_above, model.ffns)),
    )
