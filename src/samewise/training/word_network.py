"""The word encoder as a torch module, and its export to the integer weights that run without torch."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from samewise.model.encoder import DIMENSIONS, SYMBOLS, WINDOW, WordEncoder, symbols_of
from samewise.model.pooling import convolve_and_pool
from samewise.runtime.arrays import Array
from samewise.runtime.lookup import find_sorted
from samewise.text.spelling import Script
from samewise.text.splitting import split
from samewise.text.words import DIGIT, MAX_WORDS


class WordNetwork(nn.Module):
    def __init__(self, frequent: Array, filters: int = 768) -> None:
        super().__init__()
        self.frequent = frequent
        # A letter's row is shared by all scripts, plus a part of its own, so that rare scripts start from Latin.
        self.shared = nn.Parameter(torch.randn(WINDOW, DIGIT, filters) * 0.2)
        own = torch.randn(WINDOW, SYMBOLS, filters) * 0.2
        own[:, : len(Script) * DIGIT] = 0
        self.own = nn.Parameter(own - 0.12)
        self.projection = nn.Linear(filters, DIMENSIONS + 1)
        self.corrections = nn.Embedding(len(frequent), DIMENSIONS + 1)
        nn.init.zeros_(self.corrections.weight)

    def filters(self) -> Tensor:
        shared = self.shared.repeat(1, len(Script), 1)
        return self.own + functional.pad(shared, (0, 0, 0, SYMBOLS - shared.shape[1]))

    def forward(self, texts: list[str]) -> Tensor:
        """Unit vectors."""
        words = split(texts)
        device = self.own.device
        values = self.projection(convolve_and_pool(self.filters(), *symbols_of(words.vocabulary)).relu())
        known = torch.as_tensor(find_sorted(self.frequent, words.vocabulary.hashes), device=device)
        corrected = known >= 0
        if self.training:  # A misspelled word has no correction, so the letters alone must keep working.
            corrected &= torch.rand(len(known), device=device) > 0.25
        rows = corrected.nonzero()[:, 0]
        values = values.index_add(0, rows, self.corrections(known[rows]))
        gated = functional.normalize(values[:, :DIMENSIONS]) * functional.softplus(values[:, DIMENSIONS:])
        read = np.arange(len(words.ids)) - np.repeat(words.offsets[:-1], words.lengths()) < MAX_WORDS
        sums = functional.embedding_bag(
            torch.as_tensor(words.ids, device=device).long(),
            gated,
            torch.as_tensor(words.offsets[:-1], device=device),
            mode="sum",
            per_sample_weights=torch.as_tensor(read, device=device).float(),
        )
        return functional.normalize(sums)

    def export(self) -> WordEncoder:
        filters, filter_scales = _to_int8(_numpy(self.filters()), axis=(0, 1))
        projection, projection_scales = _to_int8(_numpy(self.projection.weight).T * filter_scales[:, None], axis=0)
        corrections, correction_scales = _to_int8(_numpy(self.corrections.weight), axis=1)
        bias = _numpy(self.projection.bias)
        return WordEncoder(filters, projection, projection_scales, bias, self.frequent, corrections, correction_scales)

    @classmethod
    def resume(cls, encoder: WordEncoder) -> "WordNetwork":
        """A network that computes what `encoder` does, to train further."""
        network = cls(encoder.frequent, encoder.filters.shape[2])
        spread = 0.3 / encoder.filters.std()  # The size that fresh filters have, which the learning rates suit.
        weights = {
            "shared": np.zeros(network.shared.shape),
            "own": encoder.filters * spread,
            "projection.weight": (encoder.projection * encoder.projection_scales).T / spread,
            "projection.bias": encoder.bias,
            "corrections.weight": encoder.corrections * encoder.correction_scales[:, None],
        }
        network.load_state_dict({name: torch.tensor(values).float() for name, values in weights.items()})
        return network


def _numpy(tensor: Tensor) -> Array:
    return tensor.detach().cpu().numpy().copy()


def _to_int8(values: Array, axis: int | tuple[int, ...]) -> tuple[Array, Array]:
    scales = np.maximum(np.abs(values).max(axis=axis, keepdims=True), 1e-12) / 127
    return np.ascontiguousarray(np.rint(values / scales), np.int8), scales.ravel().astype(np.float32)
