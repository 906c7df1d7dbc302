"""The three whole-string encoders of Gan et al., "Character-level Deep Conflation for Business Data Analytics" (2017),
with that paper's sizes and initialisation. Needs torch."""

import unicodedata

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from samewise.model.pooling import convolve_and_pool
from samewise.runtime.arrays import Array, offsets_of, run_of_each
from samewise.text.spelling import spell

MAX_CHARACTERS = 350
_SYMBOLS = 128  # ASCII; 0 marks the two ends of a text
_EMBEDDING = 128
_INITIAL_RANGE = 0.01


def characters_of(texts: list[str]) -> tuple[Array, Array]:
    """Each text's symbols with an end mark on either side, at least four in all, flat, with their offsets."""
    tidy = (" ".join(text[: 4 * MAX_CHARACTERS].replace("\0", " ").split())[:MAX_CHARACTERS] for text in texts)
    symbols = (spell(unicodedata.normalize("NFC", "\0".join([*tidy, ""])))[0] & 127).astype(np.uint8)
    ends = np.append(0, np.flatnonzero(symbols == 0) + 1)
    # A capital says something only where it is the exception. In UPPER or Title Case it is just the house style.
    row, capital = run_of_each(ends), (symbols >= ord("A")) & (symbols <= ord("Z"))
    in_style = 2 * np.bincount(row, capital) > np.bincount(row, symbols == ord(" "))
    symbols[capital & in_style[row]] += ord("a") - ord("A")
    offsets = offsets_of(np.maximum(np.diff(ends) + 1, 4))
    padded = np.zeros(offsets[-1], np.uint8)
    padded[np.arange(len(symbols)) + (offsets[:-1] + 1 - ends[:-1])[row]] = symbols
    return padded, offsets


class StringNetwork(nn.Module):
    def forward(self, texts: list[str]) -> Tensor:
        """Unit vectors."""
        return functional.normalize(self.features(*characters_of(texts)))

    def features(self, symbols: Array, offsets: Array) -> Tensor:
        raise NotImplementedError

    def tensor(self, array: Array) -> Tensor:
        return torch.as_tensor(array, device=next(self.parameters()).device)

    def start_small(self) -> None:
        for name, parameter in self.named_parameters():
            nn.init.uniform_(parameter, *((0, 0) if "bias" in name else (-_INITIAL_RANGE, _INITIAL_RANGE)))


class Cnn(StringNetwork):
    """100 filters each of width 2, 3 and 4."""

    def __init__(self) -> None:
        super().__init__()
        self.embedding = nn.Embedding(_SYMBOLS, _EMBEDDING)
        self.filters = nn.ModuleList(nn.Conv1d(_EMBEDDING, 100, width) for width in (2, 3, 4))
        self.start_small()

    def features(self, symbols: Array, offsets: Array) -> Tensor:
        # Filters are applied to the alphabet, not to the text; and tanh rises, so it can wait until after the maximum.
        used, symbols = np.unique(symbols, return_inverse=True)
        alphabet, symbols = self.embedding(self.tensor(used).long()), symbols.astype(np.uint8)
        pooled = [
            convolve_and_pool(alphabet @ layer.get_parameter("weight").permute(2, 1, 0), symbols, offsets)
            + layer.get_parameter("bias")
            for layer in self.filters
        ]
        return torch.cat(pooled, dim=1).tanh()


class Lstm(StringNetwork):
    """128 units in each direction. The gates are in torch's order: input, forget, cell, output."""

    _UNITS = 128

    def __init__(self) -> None:
        super().__init__()
        self.embedding = nn.Parameter(torch.empty(_SYMBOLS, _EMBEDDING))
        self.inputs = nn.Parameter(torch.empty(2, _EMBEDDING, 4 * self._UNITS))
        self.recurrent = nn.Parameter(torch.empty(2, self._UNITS, 4 * self._UNITS))
        self.bias = nn.Parameter(torch.empty(2, 1, 4 * self._UNITS))
        self.start_small()
        # With small embeddings too, the gates ignore the input for thousands of steps, and it only counts characters.
        nn.init.normal_(self.embedding)
        self.recurrent.data = torch.stack(
            [torch.cat([nn.init.orthogonal_(torch.eye(self._UNITS)) for _ in range(4)], 1) for _ in range(2)]
        )
        self.bias.data.chunk(4, dim=2)[1].fill_(3)

    def features(self, symbols: Array, offsets: Array) -> Tensor:
        # Over twice as fast as nn.LSTM on a CPU: the input weights are applied to the alphabet rather than to every
        # character, and a text leaves the batch when it ends.
        longest_first = np.argsort(-np.diff(offsets), kind="stable")
        starts, ends = offsets[longest_first], offsets[longest_first + 1]
        going = [int((ends - starts > step).sum()) for step in range(ends[0] - starts[0])]
        read = [
            np.append(symbols[starts[:count] + step], symbols[ends[:count] - 1 - step].astype(int) + _SYMBOLS)
            for step, count in enumerate(going)
        ]
        table = (self.embedding @ self.inputs + self.bias).flatten(0, 1)
        steps = functional.embedding(self.tensor(np.concatenate(read)), table).split([2 * count for count in going])
        hidden = cell = table.new_zeros(2, len(starts), self._UNITS)
        finished = []
        for inputs, count, left in zip(steps, going, [*going[1:], 0], strict=True):
            gates = torch.baddbmm(inputs.view(2, count, -1), hidden, self.recurrent)
            enter, forget, content, out = gates.chunk(4, dim=2)
            cell = torch.addcmul(forget.sigmoid() * cell, enter.sigmoid(), content.tanh())
            hidden, done = (out.sigmoid() * cell.tanh()).split([left, count - left], dim=1)
            cell = cell[:, :left]
            finished.append(done)
        return torch.cat(list(torch.cat(finished[::-1], dim=1)), dim=1)[self.tensor(np.argsort(longest_first))]


class BagOfCharacters(StringNetwork):
    """Counts of characters, through two layers of 300."""

    _MOST = 4

    def __init__(self) -> None:
        super().__init__()
        self.layers = nn.Sequential(nn.Linear(_SYMBOLS * self._MOST, 300), nn.Tanh(), nn.Linear(300, 300), nn.Tanh())

    def features(self, symbols: Array, offsets: Array) -> Tensor:
        counts = np.bincount(run_of_each(offsets) * _SYMBOLS + symbols, minlength=(len(offsets) - 1) * _SYMBOLS)
        # A count is given in unary, so that a first z can weigh more than a third e.
        steps = np.clip(counts[:, None] - np.arange(self._MOST), 0, [1] * (self._MOST - 1) + [MAX_CHARACTERS])
        return self.layers(self.tensor(steps.reshape(len(offsets) - 1, -1)).float())


NETWORKS: dict[str, type[StringNetwork]] = {"cnn": Cnn, "lstm": Lstm, "boc": BagOfCharacters}
