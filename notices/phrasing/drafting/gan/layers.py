"""The parts of the model. A sentence becomes a code on the unit sphere, and the GAN works on those codes."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from notices.phrasing.drafting import corpus
from notices.phrasing.drafting.gan.vocabulary import (
    BROAD,
    DIRECTION,
    END,
    FORM,
    PAD,
    SPECIFIC,
    START,
    UNKNOWN,
    Vocabulary,
)
from notices.phrasing.drafting.recipes import Settings

CONDITION = 32


def perceptron(inputs: int, width: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(
        nn.Linear(inputs, width),
        nn.LeakyReLU(0.2),
        nn.Linear(width, width),
        nn.LeakyReLU(0.2),
        nn.Linear(width, outputs),
    )


def _loud(codes: Tensor) -> Tensor:
    """A unit vector's entries are too small to be heard beside a layer's other inputs."""
    return codes * codes.shape[1] ** 0.5


def _embedding(words: int, settings: Settings) -> nn.Embedding:
    embedding = nn.Embedding(words, settings.embedding)
    nn.init.uniform_(embedding.weight, -0.1, 0.1)
    return embedding


class Encoder(nn.Module):
    """Reads only the words, unless it is `told` each sentence's label too."""

    def __init__(self, vocabulary: Vocabulary, settings: Settings, *, told: bool) -> None:
        super().__init__()
        self.embedding = _embedding(len(vocabulary.words), settings)
        self.lstm = nn.LSTM(settings.embedding, settings.hidden, batch_first=True)
        self.condition = Condition(vocabulary, levels=2) if told else None
        self.output = nn.Linear(settings.embedding + settings.hidden + 2 * CONDITION * told, settings.code)
        # Uncentred codes start out all alike, and the decoder then learns to do without them.
        self.spread = nn.BatchNorm1d(settings.code, affine=False)

    def forward(self, sentences: Tensor, labels: Tensor) -> Tensor:
        embedded, present = self.embedding(sentences), (sentences != PAD).unsqueeze(2)
        # On so few sentences an LSTM alone learns arbitrary codes. The bag of words keeps like with like.
        parts = [(part * present).sum(1) / present.sum(1) for part in (embedded, self.lstm(embedded)[0])]
        if self.condition:
            parts.append(self.condition(labels))
        return functional.normalize(self.spread(self.output(torch.cat(parts, 1))))


class Decoder(nn.Module):
    def __init__(self, words: int, settings: Settings) -> None:
        super().__init__()
        self.embedding = _embedding(words, settings)
        self.lstm = nn.LSTM(settings.embedding + settings.code, settings.hidden, batch_first=True)
        self.output = nn.Linear(settings.hidden, words)

    def loss(self, codes: Tensor, sentences: Tensor) -> Tensor:
        """Cross-entropy for each word of `sentences`, given its code and the words before it."""
        states, _ = self.lstm(self._inputs(codes, functional.pad(sentences[:, :-1], (1, 0), value=START)))
        written = sentences != PAD
        return functional.cross_entropy(self.output(states[written]), sentences[written])

    def write(self, codes: Tensor) -> tuple[Tensor, Tensor]:
        """The likeliest word at each step, and each sentence's log-probability."""
        written, state = [torch.full((len(codes), 1), START)], None
        likelihood, ended = torch.zeros(len(codes)), torch.zeros(len(codes), dtype=torch.bool)
        while len(written) <= corpus.MAX_WORDS and not ended.all():
            states, state = self.lstm(self._inputs(codes, written[-1]), state)
            scores = self.output(states[:, 0])
            scores[:, [PAD, START, UNKNOWN]] = -torch.inf
            best, word = scores.log_softmax(1).max(1)
            likelihood += best.masked_fill(ended, 0)
            ended |= word == END
            written.append(word.unsqueeze(1))
        return torch.cat(written[1:], 1), likelihood

    def _inputs(self, codes: Tensor, previous: Tensor) -> Tensor:
        repeated = _loud(codes).unsqueeze(1).expand(-1, previous.shape[1], -1)
        return torch.cat([self.embedding(previous), repeated], 2)


class Noise(nn.Module):
    """A standard normal, or a mixture of Gaussians whose means and spreads are learned."""

    def __init__(self, settings: Settings, *, mixture: bool) -> None:
        super().__init__()
        shape = (settings.components if mixture else 1, settings.noise)
        means = torch.empty(shape).uniform_(-1, 1) if mixture else torch.zeros(shape)
        self.means = nn.Parameter(means, requires_grad=mixture)
        self.spreads = nn.Parameter(torch.full(shape, 0.2 if mixture else 1.0), requires_grad=mixture)

    def forward(self, count: int, random: torch.Generator) -> Tensor:
        chosen = torch.randint(len(self.means), (count,), generator=random)
        standard = torch.randn(count, self.means.shape[1], generator=random)
        return self.means[chosen] + self.spreads[chosen] * standard

    def penalty(self) -> Tensor:
        """Keeps the components from shrinking to points."""
        return (1 - self.spreads).square().mean()


class Condition(nn.Module):
    """A label as one vector: its form, then its broad reason, then the specific reason beneath that."""

    def __init__(self, vocabulary: Vocabulary, levels: int) -> None:
        super().__init__()
        self.levels = levels
        self.form = nn.Embedding(len(corpus.FORMS), CONDITION)
        self.broad = nn.Embedding(len(vocabulary.broad), CONDITION)
        self.specific = nn.Embedding(len(vocabulary.specific), CONDITION)
        self.direction = nn.Embedding(len(corpus.DIRECTIONS), CONDITION)
        self.refine = nn.Linear(3 * CONDITION, CONDITION)

    def forward(self, labels: Tensor) -> Tensor:
        form, broad = self.form(labels[:, FORM]), self.broad(labels[:, BROAD])
        if self.levels == 0:
            reason = torch.zeros_like(broad)
        elif self.levels == 1:
            reason = broad
        else:
            parts = [broad, self.specific(labels[:, SPECIFIC]), self.direction(labels[:, DIRECTION])]
            reason = self.refine(torch.cat(parts, 1))
        return torch.cat([form, reason], 1)


class Generator(nn.Module):
    def __init__(self, vocabulary: Vocabulary, settings: Settings, *, mixture: bool, levels: int) -> None:
        super().__init__()
        self.noise = Noise(settings, mixture=mixture)
        self.condition = Condition(vocabulary, levels)
        self.layers = perceptron(settings.noise + 2 * CONDITION, settings.width, settings.code)

    def forward(self, labels: Tensor, random: torch.Generator) -> Tensor:
        inputs = torch.cat([2 * self.noise(len(labels), random), self.condition(labels)], 1)
        return functional.normalize(self.layers(inputs))


class Critic(nn.Module):
    """Scores a code higher the more it looks like that of a real sentence with this label."""

    def __init__(self, vocabulary: Vocabulary, settings: Settings, *, levels: int) -> None:
        super().__init__()
        self.condition = Condition(vocabulary, levels)
        self.layers = perceptron(settings.code + 2 * CONDITION, settings.width, 1)
        # A projection (Miyato and Koyama, 2018) learns what fits a label far sooner than the layers do.
        self.projection = nn.Linear(2 * CONDITION, settings.code)

    def forward(self, codes: Tensor, labels: Tensor) -> Tensor:
        condition = self.condition(labels)
        realism = self.layers(torch.cat([_loud(codes), condition], 1)).squeeze(1)
        return realism + (self.projection(condition) * codes).sum(1)


class Labeler(nn.Module):
    """Tells the specific reason of a code, its direction and, if asked, its form."""

    def __init__(self, vocabulary: Vocabulary, settings: Settings, *, form: bool) -> None:
        super().__init__()
        self.sizes = {SPECIFIC: len(vocabulary.specific), DIRECTION: len(corpus.DIRECTIONS)}
        if form:
            self.sizes[FORM] = len(corpus.FORMS)
        self.output = nn.Linear(settings.code, sum(self.sizes.values()))

    def loss(self, codes: Tensor, labels: Tensor) -> Tensor:
        scores = self.output(_loud(codes)).split(list(self.sizes.values()), 1)
        parts = zip(self.sizes, scores, strict=True)
        return torch.stack(
            [functional.cross_entropy(part, labels[:, column]) for column, part in parts]
        ).sum()
