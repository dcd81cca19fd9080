import io

import pytest
from django.core.management import call_command

from notices.core import keys


@pytest.fixture
def run():
    def run(*arguments):
        call_command(*map(str, arguments), stdout=(out := io.StringIO()))
        return out.getvalue()

    return run


@pytest.fixture
def key_in_a_file(settings, tmp_path):
    """The tests' master key, kept as an installation with no settings keeps it."""
    settings.REASONBOOK_HOME = tmp_path
    keys.write_key(keys.master_key(), keys.key_file())
    settings.REASONBOOK_MASTER_KEY = ""
    yield keys.key_file()
    keys.master_key.cache_clear()
