from dataclasses import replace

import pytest

from notices.phrasing.drafting import corpus, recipes

torch = pytest.importorskip("torch", reason="the drafting extra (PyTorch) is not installed")

from notices.phrasing.drafting.gan import drafter, training  # noqa: E402
from notices.phrasing.drafting.gan.model import Model  # noqa: E402


def quietly(*_):
    pass


@pytest.mark.parametrize("variant", recipes.GENERATORS + recipes.TRANSFERS, ids=lambda variant: variant.name)
def test_each_variant_trains_the_parts_that_it_names_and_no_others(variant, tiny, few_pairs, tmp_path):
    settings, losses = replace(tiny, epochs=3), []
    before = Model(few_pairs, variant, settings).state_dict()
    model, _ = training.train(
        few_pairs, variant, settings, folder=tmp_path, progress=lambda _, __, loss: losses.append(loss)
    )

    def learned(part):
        weights = model.state_dict().items()
        return any(not torch.equal(after, before[name]) for name, after in weights if name.startswith(part))

    assert losses[-1] < losses[0]
    assert all(map(learned, ["encoder", "decoders.0", "generator.layers", "critic"]))
    assert learned("generator.noise") == variant.mixture
    assert learned("generator.condition.broad") == (variant.levels >= 1)
    assert learned("generator.condition.specific") == (variant.levels == 2)
    assert learned("labeler") == learned("anti_labeler") == variant.labelers
    assert learned("decoders.1") == bool(variant.transfer)
    assert learned("form_guesser") == (variant.transfer == "unaligned")


def test_an_interrupted_training_resumes_to_the_very_same_weights(tiny, few_pairs, tmp_path):
    settings, epochs = replace(tiny, epochs=8), []

    def interrupt(_, epoch, __):
        if epoch == 7:
            raise KeyboardInterrupt

    def train(folder, progress):
        return drafter.train(pairs=few_pairs, settings=settings, folder=tmp_path / folder, progress=progress)

    with pytest.raises(KeyboardInterrupt):
        train("resumed", interrupt)
    resumed = train("resumed", lambda _, epoch, __: epochs.append(epoch))
    assert epochs[:4] == [6, 7, 8, 1]
    assert resumed.name == train("whole", quietly).name
    assert [path.name for path in (tmp_path / "resumed").iterdir()] == [recipes.WEIGHTS]


def test_a_checkpoint_is_not_resumed_under_another_seed_or_corpus(tiny, few_pairs, tmp_path):
    runs = [(few_pairs, tiny), (few_pairs, replace(tiny, seed=1)), (few_pairs[1:], tiny)]
    assert len({training.checkpoint_path(tmp_path, pairs, recipes.FULL, run) for pairs, run in runs}) == 3


def test_the_full_model_writes_about_the_asked_reason_before_any_filter(trained_folder, few_pairs):
    sentences = corpus.sentences(few_pairs)
    reasons = {text: label.specific for text, label in sentences}
    labels = [label for _, label in sentences] * 3
    written = drafter.load(trained_folder).writer.generate(labels, seed=0)
    right = [reasons.get(text) == label.specific for (text, _), label in zip(written, labels, strict=True)]
    assert sum(right) / len(right) > 0.7  # a third would be chance
