"""The two models that the editor uses, kept with the corpus they learned in one safetensors file."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import lru_cache
from pathlib import Path

from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file
from torch import nn

from notices.core.errors import Refused
from notices.phrasing.drafting import recipes
from notices.phrasing.drafting.corpus import Pair
from notices.phrasing.drafting.gan import training
from notices.phrasing.drafting.gan.files import save_tensors
from notices.phrasing.drafting.gan.model import Model
from notices.phrasing.drafting.recipes import WEIGHTS, Settings

VARIANTS = (recipes.FULL, recipes.GUIDED)


@dataclass(frozen=True)
class Drafter:
    name: str
    pairs: tuple[Pair, ...]
    writer: Model
    rewriter: Model


def train(*, pairs: Sequence[Pair], settings: Settings, folder: Path, progress: training.Progress) -> Drafter:
    """Train both models into `folder`. Earlier weights there stay in use until these are whole."""
    models = nn.ModuleList(
        training.train(pairs, variant, settings, folder=folder, progress=progress)[0] for variant in VARIANTS
    )
    # One entry, since safetensors writes several in any order and the file's hash names the generator.
    recipe = json.dumps({"settings": asdict(settings), "pairs": pairs})
    save_tensors(folder / WEIGHTS, models.state_dict(), {"recipe": recipe})
    for variant in VARIANTS:
        training.checkpoint_path(folder, pairs, variant, settings).unlink(missing_ok=True)
    return load(folder)


def load(folder: Path) -> Drafter:
    path = folder / WEIGHTS
    return _load(path, hashlib.sha256(path.read_bytes()).hexdigest())


@lru_cache(maxsize=1)
def _load(path: Path, digest: str) -> Drafter:
    try:
        with safe_open(path, "pt") as file:
            recipe = json.loads(file.metadata()["recipe"])
        pairs = tuple(Pair(*row) for row in recipe["pairs"])
        writer, rewriter = (Model(pairs, variant, Settings(**recipe["settings"])) for variant in VARIANTS)
        nn.ModuleList([writer, rewriter]).load_state_dict(load_file(path))
    except (SafetensorError, KeyError, TypeError, ValueError, RuntimeError) as error:
        raise Refused(f"{WEIGHTS} is damaged, or from another version. Run “draft --train” again.") from error
    return Drafter(f"Conditional GAN {digest[:16]}", pairs, writer, rewriter)
