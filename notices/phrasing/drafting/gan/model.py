"""The adversarially regularised autoencoder (Zhao and others, 2018), in any of the paper's variants."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from notices.phrasing.drafting import corpus
from notices.phrasing.drafting.corpus import Form, Label, Pair, Sentence
from notices.phrasing.drafting.gan import layers
from notices.phrasing.drafting.gan.vocabulary import Vocabulary
from notices.phrasing.drafting.recipes import Settings, Variant


class Written(NamedTuple):
    text: str
    probability: float


class Model(nn.Module):
    """A generating variant has one decoder, and a transferring variant has one for each form."""

    def __init__(self, pairs: Sequence[Pair], variant: Variant, settings: Settings) -> None:
        super().__init__()
        self.variant, self.settings = variant, settings
        self.vocabulary = vocabulary = Vocabulary(pairs)
        words = len(vocabulary.words)
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(settings.seed)
            self.encoder = layers.Encoder(
                vocabulary, settings, told=bool(variant.transfer and variant.levels)
            )
            decoders = len(corpus.FORMS) if variant.transfer else 1
            self.decoders = nn.ModuleList(layers.Decoder(words, settings) for _ in range(decoders))
            self.generator = layers.Generator(
                vocabulary, settings, mixture=variant.mixture, levels=variant.levels
            )
            self.critic = layers.Critic(vocabulary, settings, levels=variant.levels)
            self.labeler = layers.Labeler(vocabulary, settings, form=not variant.transfer)
            self.anti_labeler = layers.Labeler(vocabulary, settings, form=not variant.transfer)
            self.form_guesser = layers.perceptron(settings.code, settings.width, len(corpus.FORMS))
        self.eval()

    def decoder(self, form: Form) -> layers.Decoder:
        decoder = self.decoders[corpus.FORMS.index(form) if self.variant.transfer else 0]
        assert isinstance(decoder, layers.Decoder)
        return decoder

    @torch.no_grad()
    def generate(self, labels: Sequence[Label], *, seed: int) -> list[Written]:
        """One unfiltered sentence for each label."""
        codes = self.generator(self.vocabulary.labels(labels), torch.Generator().manual_seed(seed))
        return self._write(codes, labels[0].form)

    @torch.no_grad()
    def transfer(
        self, sentences: Sequence[Sentence], *, to: Form, noise: float = 0, seed: int = 0
    ) -> list[Written]:
        """Each sentence in the form `to`, unfiltered. `noise` moves the codes, so that repeats differ."""
        codes = self.encoder(*self.vocabulary.tensors(sentences))
        return self._write(jitter(codes, noise, torch.Generator().manual_seed(seed)), to)

    def _write(self, codes: Tensor, form: Form) -> list[Written]:
        rows, likelihoods = self.decoder(form).write(codes)
        return list(map(Written, self.vocabulary.decode(rows), likelihoods.exp().tolist()))


def jitter(codes: Tensor, noise: float, random: torch.Generator) -> Tensor:
    return functional.normalize(codes + noise * torch.randn(codes.shape, generator=random))
