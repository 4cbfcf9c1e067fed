"""The checkpoint of a training job, from which a killed job resumes."""

from elvc.compute.training_loop import ResumableTrainer
from elvc.io.checkpoints import load_torch_file, save_torch_file
from elvc.recipe.artifact import Artifact


class Checkpoint:
    def __init__(self, output: Artifact) -> None:
        self._path, self._digest = output.path.with_name(f"{output.path.name}.checkpoint"), output.digest

    def run_training(self, trainer: ResumableTrainer) -> None:
        """Train to the end, starting from the checkpoint if it was saved for the same inputs and settings."""
        state = load_torch_file(self._path) if self._path.exists() else {}
        if state.get("digest") == self._digest:
            trainer.load_state_dict(state)
            print(f"resuming after step {trainer.completed_steps}")

        def save_checkpoint() -> None:
            state = trainer.state_dict()
            save_torch_file(self._path, state | {"digest": self._digest})
            print(f"step {trainer.completed_steps} of {trainer.total_steps}: loss {state['losses'][-1]}", flush=True)

        trainer.train(save_checkpoint)

    def remove_file(self) -> None:
        self._path.unlink(missing_ok=True)
