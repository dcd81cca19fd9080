"""Trains one model to the end, keeping a checkpoint from which an interrupted run goes on exactly."""

import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path

import torch
from safetensors import safe_open
from safetensors.torch import load_file

from notices.phrasing.drafting import recipes
from notices.phrasing.drafting.corpus import Pair
from notices.phrasing.drafting.gan.files import save_tensors
from notices.phrasing.drafting.gan.model import Model
from notices.phrasing.drafting.gan.steps import Trainer
from notices.phrasing.drafting.recipes import Settings, Variant

CHECKPOINT_EPOCHS = 5

# Called with the variant, the epochs done and the last reconstruction loss.
Progress = Callable[[Variant, int, float], None]


def checkpoint_path(folder: Path, pairs: Sequence[Pair], variant: Variant, settings: Settings) -> Path:
    """Named after all that shapes the run, so that no run resumes another's work."""
    return folder / f"checkpoint-{recipes.fingerprint(pairs, variant, settings)}.safetensors"


def train(
    pairs: Sequence[Pair], variant: Variant, settings: Settings, *, folder: Path, progress: Progress
) -> tuple[Model, float]:
    """The trained model, and the CPU seconds that it took over all sittings."""
    # Sums split over threads round differently, and layers this small gain little from more.
    torch.set_num_threads(1)
    trainer = Trainer(Model(pairs, variant, settings), pairs)
    path = checkpoint_path(folder, pairs, variant, settings)
    done, seconds = _restore(trainer, path) if path.exists() else (0, 0.0)
    for epoch in range(done + 1, settings.epochs + 1):
        started = time.process_time()
        loss = trainer.run_epoch(epoch - 1)
        seconds += time.process_time() - started
        if epoch % CHECKPOINT_EPOCHS == 0 or epoch == settings.epochs:
            _save(trainer, path, epoch, seconds)
        progress(variant, epoch, loss)
    return trainer.model, seconds


def _save(trainer: Trainer, path: Path, epoch: int, seconds: float) -> None:
    tensors = {f"model/{name}": tensor for name, tensor in trainer.model.state_dict().items()}
    if epoch < trainer.settings.epochs:
        for owner, optimizer in trainer.optimizers.items():
            for index, state in optimizer.state_dict()["state"].items():
                tensors |= {f"{owner}/{index}/{name}": tensor for name, tensor in state.items()}
    save_tensors(path, tensors, {"epoch": str(epoch), "seconds": str(seconds)})


def _restore(trainer: Trainer, path: Path) -> tuple[int, float]:
    weights = {}
    states: dict[str, dict[int, dict[str, torch.Tensor]]] = defaultdict(lambda: defaultdict(dict))
    for key, tensor in load_file(path).items():
        match key.split("/"):
            case ["model", name]:
                weights[name] = tensor
            case [owner, index, name]:
                states[owner][int(index)][name] = tensor.clone()
    trainer.model.load_state_dict(weights)
    for owner, optimizer in trainer.optimizers.items():
        optimizer.load_state_dict(optimizer.state_dict() | {"state": states[owner]})
    with safe_open(path, "pt") as file:
        return int(file.metadata()["epoch"]), float(file.metadata()["seconds"])
