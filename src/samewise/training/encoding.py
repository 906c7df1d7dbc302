"""Training any encoder with either loss."""

from dataclasses import dataclass

import numpy as np
import polars as pl
import torch
from torch import nn

from samewise.training.descent import Descent
from samewise.training.examples import Entities
from samewise.training.losses import Loss
from samewise.training.replay import Replay

_MOST_VALIDATED = 2000
_FEWEST_STEPS, _MOST_STEPS = 40, 400  # in one epoch
_REPLAYED = 0.5  # share of the batches
_LOOK_ALIKES = 2  # neighbours that share a batch


@dataclass(frozen=True)
class Schedule:
    """The defaults are those of the Deep Conflation paper."""

    epochs: int = 20
    batch_size: int = 100
    learning_rate: float = 2e-4
    clip: float = 5.0
    patience: int = 3


def fit_encoder(
    network: nn.Module,
    training: Entities,
    validation: Entities,
    loss: Loss,
    schedule: Schedule,
    rng: np.random.Generator,
    differing: pl.DataFrame | None = None,
) -> None:
    """`network` turns a list of texts into unit vectors. It is left as it was at its best on `validation`."""
    repeated = training.take(np.flatnonzero(training.sizes() > 1))
    lone = training.texts[training.offsets[:-1][training.sizes() == 1]]
    known_apart = {} if differing is None else dict(differing.rows()) | dict(differing.select("b", "a").rows())
    replay = Replay(repeated, rng)

    def next_loss() -> torch.Tensor:
        rows = repeated.draw_pairs(repeated.draw(schedule.batch_size, rng, run=_LOOK_ALIKES), rng)
        anchors, positives = (repeated.texts[side].to_list() for side in rows)
        if rng.random() < _REPLAYED:
            pairs = [
                replay.pair(anchor) or (anchor, positive) for anchor, positive in zip(anchors, positives, strict=True)
            ]
            anchors, positives = map(list, zip(*{pair[0].lower(): pair for pair in pairs}.values(), strict=True))
        others = lone[rng.choice(len(lone), min(len(lone), schedule.batch_size // 4), replace=False)].to_list()
        others += [known_apart[text] for text in anchors if text in known_apart]
        others = [text for text in others if text not in {*anchors, *positives}] if known_apart else others
        vectors = network(anchors + positives + others)
        return loss(vectors[: len(anchors)], vectors[len(anchors) :])

    held_out = validation.draw_pairs(validation.draw(_MOST_VALIDATED, rng, run=_LOOK_ALIKES), rng)

    def held_out_error() -> float:
        """The mean log rank of the match. Once every match is first, a wider margin counts as progress."""
        anchors, positives = (network(validation.texts[side].to_list()) for side in held_out)
        cosines = anchors @ positives.T
        own = cosines.diagonal()[:, None].clone()
        rival = cosines.fill_diagonal_(-1).max(dim=1).values
        return float(((cosines >= own).sum(dim=1).log1p() + 0.1 * (rival - own[:, 0])).mean())

    steps = int(np.clip((repeated.sizes() - 1).sum() // schedule.batch_size, _FEWEST_STEPS, _MOST_STEPS))
    descent = Descent(schedule.epochs, steps, schedule.learning_rate, schedule.clip, patience=schedule.patience)
    descent.run(network, next_loss, held_out_error, task="Training the encoder")
