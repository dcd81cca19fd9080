"""Reproduces the evaluation of "Generating User-friendly Explanations for Loan Denials using GANs".

    python -m benchmarks.drafting [--folder FOLDER] [--seeds 3]

Trains every variant on one split, once for each seed, and prints the tables of docs/drafting.md. Run it again
with the same folder to resume. Progress goes to standard error.
"""

import argparse
import random
import sys
from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import fmean, stdev

from sacrebleu import corpus_bleu

from notices.phrasing import drafting
from notices.phrasing.drafting import corpus, recipes, splitting, words
from notices.phrasing.drafting.corpus import Label, Sentence
from notices.phrasing.drafting.gan import progress, training
from notices.phrasing.drafting.gan.model import Model
from notices.phrasing.drafting.measures import Judges, LanguageModel
from notices.phrasing.drafting.screening import Screen

SAMPLES_PER_LABEL = 10
Scores = dict[str, float]


class Evaluation:
    def __init__(self, split: splitting.Split) -> None:
        self.training = corpus.sentences(split.training)
        self.tests = {name: corpus.sentences(pairs) for name, pairs in split.tests.items()}
        self.held_out = [pair for pairs in split.tests.values() for pair in pairs]
        self.judges, self.screen = Judges(self.training), Screen(split.training)
        texts = [sentence.text for sentence in self.training]
        self.vocabulary = {word for text in texts for word in words.split(text)}
        self.language = LanguageModel(texts, self.vocabulary)
        self.known = set(map(words.plain, texts))

    def generation(self, write: Callable[[list[Label]], list[str]]) -> Scores:
        """Scores unfiltered sentences written for the labels of the test sentences."""
        accuracy, written, named = {}, [], []
        for name, test in self.tests.items():
            labels = [sentence.label for sentence in test] * SAMPLES_PER_LABEL
            texts, asked = write(labels), [label.specific for label in labels]
            accuracy[f"SVM {name}"] = 100 * self.judges.svm.score(texts, asked)
            accuracy[f"NB {name}"] = 100 * self.judges.bayes.score(texts, asked)
            written += texts
            named += list(self.judges.svm.predict(texts) == asked)
        new = [right for text, right in zip(written, named, strict=True) if self._novel(text)]
        real = [sentence.text for sentence in corpus.sentences(self.held_out)]
        return {
            "Forward PPL": self.language.perplexity(written),
            "Reverse PPL": LanguageModel(written, self.vocabulary).perplexity(real),
            **accuracy,
            "Novel": 100 * len(new) / len(written),
            **({"SVM on novel": 100 * fmean(new)} if new else {}),
            "Distinct": 100 * len(set(written)) / len(written),
        }

    def real_sentences(self) -> Scores:
        tests = iter(self.tests.values())
        scores = self.generation(lambda _: [sentence.text for sentence in next(tests)] * SAMPLES_PER_LABEL)
        # These two would score the test sentences against themselves.
        return {name: score for name, score in scores.items() if name not in ("Reverse PPL", "Distinct")}

    def retrieval(self, seed: int) -> Scores:
        """Answers each label with a training sentence that bears it."""
        by_label = defaultdict(list)
        for text, label in self.training:
            by_label[label].append(text)
        choose = random.Random(seed).choice
        return self.generation(lambda labels: [choose(by_label[label]) for label in labels])

    def transfer(self, rewrite: Callable[[list[Sentence], drafting.Form], list[str]]) -> Scores:
        """Scores every held-out sentence turned into the other form, against its own pair."""
        written, wanted = [], []
        for form in corpus.FORMS:
            written += rewrite([pair.sentence(corpus.other(form)) for pair in self.held_out], form)
            wanted += [pair.sentence(form) for pair in self.held_out]
        reasons = [label.specific for _, label in wanted]
        return {
            "Style": 100 * self.judges.style.score(written, [label.form for _, label in wanted]),
            "BLEU": corpus_bleu(written, [[text for text, _ in wanted]]).score,
            "Reason kept (SVM)": 100 * self.judges.svm.score(written, reasons),
            "Reason kept (NB)": 100 * self.judges.bayes.score(written, reasons),
            "Novel": 100 * fmean(map(self._novel, written)),
            "Distinct": 100 * len(set(written)) / len(written),
        }

    def real_pairs(self) -> Scores:
        return self.transfer(lambda _, form: [pair.sentence(form).text for pair in self.held_out])

    def nearest(self, *, told: bool) -> Scores:
        def answer(source: Sentence, form: drafting.Form) -> str:
            near = (sentence for sentence, _ in self.screen.nearest(source.text, form))
            return next(text for text, label in near if not told or label.specific == source.label.specific)

        return self.transfer(lambda sources, form: [answer(source, form) for source in sources])

    def model(self, model: Model) -> Scores:
        if model.variant.transfer:
            return self.transfer(lambda sources, form: [text for text, _ in model.transfer(sources, to=form)])
        seed = model.settings.seed
        return self.generation(lambda labels: [text for text, _ in model.generate(labels, seed=seed)])

    def _novel(self, text: str) -> bool:
        return words.plain(text) not in self.known


def table(rows: dict[str, list[Scores]]) -> str:
    """Markdown, with the mean and the standard deviation over seeds in each cell."""
    columns = list({column: None for runs in rows.values() for run in runs for column in run})
    lines = [["Model", *columns], ["---"] * (1 + len(columns))]
    for name, runs in rows.items():
        lines.append([name, *(_cell([run[column] for run in runs if column in run]) for column in columns)])
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _cell(values: Sequence[float]) -> str:
    if len(values) < 2:
        return f"{values[0]:.1f}" if values else ""
    return f"{fmean(values):.1f} ± {stdev(values):.1f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--folder", type=Path, default=Path("build/drafting"), help="for checkpoints")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--epochs", type=int, default=recipes.Settings.epochs)
    parser.add_argument("--corpus", type=Path, help="in place of the bundled corpus")
    options = parser.parse_args()

    split = splitting.split(corpus.read(options.corpus) if options.corpus else corpus.bundled())
    evaluation, seconds = Evaluation(split), 0.0
    generators: dict[str, list[Scores]] = defaultdict(list)
    transfers: dict[str, list[Scores]] = defaultdict(list)
    for seed in range(options.seeds):
        settings = recipes.Settings(epochs=options.epochs, seed=seed)
        for variant in recipes.GENERATORS + recipes.TRANSFERS:
            with progress.shown(settings.epochs) as show:
                model, spent = training.train(
                    split.training, variant, settings, folder=options.folder, progress=show
                )
            seconds += spent
            scores = evaluation.model(model)
            (transfers if variant.transfer else generators)[variant.name].append(scores)
            summary = ", ".join(f"{name} {score:.1f}" for name, score in scores.items())
            print(f"Seed {seed}, {variant.name}, {spent:.0f} s: {summary}", file=sys.stderr)

    generators["Retrieval"] = [evaluation.retrieval(seed) for seed in range(options.seeds)]
    generators["Real test sentences"] = [evaluation.real_sentences()]
    transfers["Nearest sentence"] = [evaluation.nearest(told=False)]
    transfers["Nearest sentence of the reason"] = [evaluation.nearest(told=True)]
    transfers["Real test pairs"] = [evaluation.real_pairs()]
    print(table(generators), table(transfers), f"Training took {seconds / 60:.0f} CPU minutes.", sep="\n\n")


if __name__ == "__main__":
    main()
