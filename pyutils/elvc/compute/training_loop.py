"""The resumable training loop of the adapter, the TDNN and the vocoder."""

import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any


class ResumableTrainer(ABC):
    """A step depends only on its number and on `state_dict`, so a resumed run equals an uninterrupted one."""

    max_checkpoint_time_ratio = 0.05  # of the training time

    @property
    @abstractmethod
    def total_steps(self) -> int: ...

    @property
    @abstractmethod
    def completed_steps(self) -> int: ...

    @abstractmethod
    def step(self) -> bool:
        """Make one update, and return whether a checkpoint is due."""

    @abstractmethod
    def state_dict(self) -> dict[str, Any]: ...

    @abstractmethod
    def load_state_dict(self, state: dict[str, Any]) -> None: ...

    def train(self, save_checkpoint: Callable[[], object]) -> None:
        """Run the remaining steps. Call `save_checkpoint` when one is due, within `max_checkpoint_time_ratio`."""
        next_save_s = 0.0
        while self.completed_steps < self.total_steps:
            is_due, start_s = self.step(), time.monotonic()
            if is_due and start_s >= next_save_s:
                save_checkpoint()
                next_save_s = start_s + (time.monotonic() - start_s) / self.max_checkpoint_time_ratio
