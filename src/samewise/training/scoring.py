"""Fitting the parts of a `words` model that come after the encoder."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np
import torch
from torch.nn import functional

from samewise.model.scorer import Layers, Scorer
from samewise.runtime.arrays import Array, first_of_each
from samewise.scoring.rivals import compete
from samewise.training.descent import Descent
from samewise.training.lessons import Lesson, Staged
from samewise.training.scorer_network import Perceptron, ScorerNetwork

LESSONS_A_BATCH = 24


def mean_loss(network: ScorerNetwork, lessons: Sequence[Lesson]) -> float:
    batches = [Lesson.concat(lessons[at : at + 64]) for at in range(0, len(lessons), 64)]
    with torch.no_grad():
        return float(
            np.average(
                [network.loss(batch).item() for batch in batches], weights=[len(batch.prior) for batch in batches]
            )
        )


def fit_scorer(
    network: ScorerNetwork,
    lessons: Sequence[Lesson],
    held_out_error: Callable[[], float],
    descent: Descent,
    rng: np.random.Generator,
) -> Scorer:
    def next_loss() -> torch.Tensor:
        return network.loss(Lesson.concat([lessons[at] for at in rng.integers(len(lessons), size=LESSONS_A_BATCH)]))

    descent.run(network, next_loss, held_out_error, task="Training the scorer", faster={"roles.weight": 2})
    return network.export()


def fit_probability(
    features: Array, truth: Array, weights: Array, hidden: Sequence[int], offsets: Array | float = 0.0
) -> Layers:
    """A small perceptron whose output, plus `offsets`, is the log odds of `truth`."""
    network, centre, spread = Perceptron([features.shape[1], *hidden, 1]), features.mean(0), features.std(0) + 1e-3
    inputs, targets, weighed, fixed = (
        torch.tensor(each).float() for each in ((features - centre) / spread, truth, weights / weights.mean(), offsets)
    )

    def loss() -> torch.Tensor:
        return functional.binary_cross_entropy_with_logits(network(inputs) + fixed, targets, weighed)

    descent = Descent(rounds=1, steps=600, learning_rate=0.1, weight_decay=0.01, anneal=True)
    descent.run(network, loss, lambda: loss().item(), task="Calibrating")
    first, *rest = network.export()
    first[:-1] /= spread[:, None]
    first[-1] -= centre @ first[:-1]
    return first, *rest


def fit_twins(joins: Iterable[Staged]) -> Layers:
    """Learn when a query's runner-up is another spelling of its leader, from joins with and without such repeats."""
    features, truth, weights = [], [], []
    for join in joins:
        pairs, *_, twins = compete(join.pairs, join.scorer.score(join.queries, join.reference, join.pairs))
        rivals, leaders = pairs.take(twins), pairs.take(first_of_each(pairs.query)[twins])
        features.append(join.scorer.describe_twins(join.reference, rivals, leaders))
        truth.append(join.labels[rivals.value] == join.labels[leaders.value])
        weights.append(rivals.share + 0.02)
    return fit_probability(np.concatenate(features), np.concatenate(truth), np.concatenate(weights), hidden=[16])
