"""Stage one: the word encoder."""

import logging

import numpy as np
import polars as pl
import torch

from recipes.shipped_model.sources import Source
from samewise.model.encoder import WordEncoder
from samewise.training.descent import Descent
from samewise.training.examples import Entities
from samewise.training.losses import Softmax
from samewise.training.word_network import WordNetwork

CORRECTED_WORDS = 16_000
BATCH = 768
LOSS = Softmax(gamma=18, negatives=None)


def _frequent_words(sources: list[Source]) -> np.ndarray:
    """The Latin words that the batches hold most often, in more than a few entities."""
    counts = []
    for source in sources:
        words = source.for_encoder.words
        count = np.bincount(words.ids, minlength=len(words.vocabulary.hashes))
        share = count * (count > 8) * (words.vocabulary.scripts == 0) * source.encoder_weight / len(words.offsets)
        counts.append(pl.DataFrame({"word": words.vocabulary.hashes, "share": share}))
    total = pl.concat(counts).group_by("word").agg(pl.col("share").sum().round(12))
    return np.sort(total.sort("share", "word", descending=True)["word"].to_numpy()[:CORRECTED_WORDS])


def train_encoder(sources: list[Source], steps: int, seed: int) -> WordEncoder:
    rng = np.random.default_rng(seed)
    torch.manual_seed(seed)
    sources = [source for source in sources if source.encoder_weight]
    network = WordNetwork(_frequent_words(sources))
    lists = [source.for_encoder.take(np.flatnonzero(source.for_encoder.sizes() > 1)) for source in sources]
    weights = np.array([source.encoder_weight for source in sources])

    def loss_of(entities: Entities, rng: np.random.Generator) -> torch.Tensor:
        rows = np.concatenate(entities.draw_pairs(entities.draw(BATCH, rng, run=rng.choice((1, 4, 8))), rng))
        return LOSS(*network(entities.texts[rows].to_list()).chunk(2))

    def held_out_error() -> float:
        unseen = [source.for_scorer for source in sources if len(source.for_scorer)]
        error = np.mean([loss_of(entities, np.random.default_rng(0)).item() for entities in unseen])
        logging.info("encoder: held-out loss %.4f", error)
        return float(error)

    def next_loss() -> torch.Tensor:
        return loss_of(lists[rng.choice(len(lists), p=weights / weights.sum())], rng)

    descent = Descent(
        rounds=20, steps=max(steps // 20, 1), learning_rate=1.5e-3, clip=1, weight_decay=0.02, anneal=True
    )
    descent.run(
        network, next_loss, held_out_error, task="Encoder", faster={"shared": 3, "own": 3, "corrections.weight": 6}
    )
    return network.export()
