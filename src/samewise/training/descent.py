"""The one gradient descent loop, for encoders and scorers alike."""

import copy
from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from samewise.runtime.progress import report


@dataclass(frozen=True)
class Descent:
    """Adam, for `rounds` rounds of `steps` batches each."""

    rounds: int
    steps: int
    learning_rate: float
    clip: float = 5.0
    weight_decay: float = 0.0
    anneal: bool = False  # warm the rate up, then lower it to nothing by the last step
    patience: int | None = None  # stop after this many rounds that did not improve on the best

    def run(
        self,
        network: nn.Module,
        next_loss: Callable[[], Tensor],
        held_out_error: Callable[[], float],
        *,
        task: str,
        faster: dict[str, float] | None = None,
    ) -> None:
        """Leave `network` with the weights of its best round, which may be those it came with.

        `faster` multiplies the learning rate of some parameters, by name.
        """
        groups = [
            {"params": [parameter], "lr": self.learning_rate * (faster or {}).get(name, 1)}
            for name, parameter in network.named_parameters()
        ]
        optimiser = torch.optim.AdamW(groups, weight_decay=self.weight_decay, fused=True)
        total = self.rounds * self.steps
        schedule = torch.optim.lr_scheduler.LambdaLR(
            optimiser, lambda step: min((step + 1) / (0.02 * total), 1, 1.5 * (1 - step / total)) if self.anneal else 1
        )

        def measure() -> float:
            network.eval()
            with torch.no_grad():
                return held_out_error()

        best, best_round, best_weights = measure(), 0, copy.deepcopy(network.state_dict())
        for round_ in range(1, self.rounds + 1):
            network.train()
            for _ in range(self.steps):
                optimiser.zero_grad()
                next_loss().backward()
                nn.utils.clip_grad_norm_(network.parameters(), self.clip)
                optimiser.step()
                schedule.step()
            if (error := measure()) < best:
                best, best_round, best_weights = error, round_, copy.deepcopy(network.state_dict())
            if self.patience is not None and round_ - best_round >= self.patience:
                break
            report(task, round_, self.rounds)
        report(task, self.rounds, self.rounds)
        network.load_state_dict(best_weights)
