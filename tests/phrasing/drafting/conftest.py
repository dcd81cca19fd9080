import pytest

from notices.phrasing.drafting import corpus, recipes

REASONS = ("savings", "frozen_credit_file", "recent_inquiries")


@pytest.fixture(scope="session")
def few_pairs():
    """Eighteen pairs of three reasons, with every direction among them."""
    pairs = [pair for pair in corpus.bundled() if pair.specific in REASONS]
    return tuple(pairs[::5])


@pytest.fixture(scope="session")
def extra():
    if not recipes.installed():
        pytest.skip("the drafting extra (PyTorch) is not installed")


@pytest.fixture(scope="session")
def tiny(extra):
    return recipes.Settings(
        components=5, embedding=32, batch=12, hidden=48, code=12, noise=4, width=32, epochs=70, rounds=1
    )


@pytest.fixture(scope="session")
def trained_folder(tiny, few_pairs, tmp_path_factory):
    from notices.phrasing.drafting.gan import drafter

    folder = tmp_path_factory.mktemp("trained")
    drafter.train(pairs=few_pairs, settings=tiny, folder=folder, progress=lambda *_: None)
    return folder
