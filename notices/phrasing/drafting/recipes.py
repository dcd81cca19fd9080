"""What to train: the sizes and rates that all models share, and the paper's variants."""

import hashlib
from dataclasses import dataclass
from importlib.util import find_spec
from typing import Literal

WEIGHTS = "weights.safetensors"


@dataclass(frozen=True)
class Settings:
    # The first three, like the corpus's longest sentence, are the paper's.
    components: int = 50
    embedding: int = 300
    batch: int = 128
    hidden: int = 128
    code: int = 48
    noise: int = 32
    width: int = 128  # of the generator's and the critic's layers
    epochs: int = 45
    autoencoder_rate: float = 0.01
    adversarial_rate: float = 0.001
    code_noise: float = 0.14
    word_dropout: float = 0.15
    rounds: int = 2  # generator steps for each batch; a transfer model, which is never sampled, takes one
    critic_steps: int = 2  # for each generator step
    seed: int = 0


@dataclass(frozen=True)
class Variant:
    name: str
    mixture: bool = False
    levels: Literal[0, 1, 2] = 0
    labelers: bool = False
    transfer: Literal["", "unaligned", "aligned"] = ""


FULL = Variant("ARAE + GM + 2L + C", mixture=True, levels=2, labelers=True)
# Not in the paper. The editor always knows the reason, so its encoder need not guess it from the words.
GUIDED = Variant("Aligned + 2L + C", mixture=True, levels=2, labelers=True, transfer="aligned")

GENERATORS = (
    Variant("ARAE"),
    Variant("ARAE + GM", mixture=True),
    Variant("ARAE + GM + 1L", mixture=True, levels=1),
    Variant("ARAE + GM + 2L", mixture=True, levels=2),
    FULL,
)
TRANSFERS = (
    Variant("Unaligned", transfer="unaligned"),
    Variant("Unaligned + GM", mixture=True, transfer="unaligned"),
    Variant("Aligned", mixture=True, transfer="aligned"),
    GUIDED,
)


def fingerprint(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


def installed() -> bool:
    return all(find_spec(module) for module in ("torch", "safetensors"))
