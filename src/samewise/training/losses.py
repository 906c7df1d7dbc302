"""Losses over a batch in which anchors[i] and positives[i] are unit vectors of one entity.

Negatives are the other rows of `positives`, which may go on past the anchors with texts that match none of them.
"""

from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional

_NEVER = -2.0  # below any cosine


@dataclass(frozen=True)
class Softmax:
    """The match should win a softmax of `gamma` times the cosine against `negatives` others; None for all others."""

    gamma: float = 10.0
    negatives: int | None = 50

    def __call__(self, anchors: Tensor, positives: Tensor) -> Tensor:
        cosines = anchors @ positives.T
        own = torch.arange(len(anchors), device=anchors.device)
        if self.negatives is None or self.negatives >= len(positives) - 1:
            return functional.cross_entropy(self.gamma * cosines, own)
        lots = torch.rand_like(cosines)
        lots[own, own] = 2  # The match is always drawn, and drawn first.
        drawn = cosines.gather(1, lots.topk(self.negatives + 1).indices)
        return functional.cross_entropy(self.gamma * drawn, torch.zeros_like(own))


@dataclass(frozen=True)
class Triplet:
    """The match should be nearer than a negative by `margin`, in cosine distance."""

    margin: float = 0.6

    def __call__(self, anchors: Tensor, positives: Tensor) -> Tensor:
        cosines = anchors @ positives.T
        others = cosines.clone().fill_diagonal_(_NEVER)
        violations = (others - cosines.diagonal()[:, None] + self.margin).relu()
        # Most triplets are soon easy. Averaging over the rest keeps the gradient from fading.
        return (violations.sum(dim=1) / (violations > 0).sum(dim=1).clamp(min=1)).mean()


Loss = Softmax | Triplet
