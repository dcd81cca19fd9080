import pytest

from notices.core import installation, keys
from notices.core.errors import Refused
from notices.core.models import Installation
from tests.helpers.lender import NOW


def test_two_set_ups_at_once_make_one_installation_under_one_key(db, monkeypatch):
    monkeypatch.setattr(installation, "existing", lambda: None)  # each looked before the other had finished
    monkeypatch.setattr(installation, "call_command", lambda *_, **__: None)
    assert installation.install(now=NOW) == installation.install(now=NOW)

    other = keys.MasterKey.generate()
    monkeypatch.setattr(keys, "master_key", lambda: other)
    with pytest.raises(Refused, match="not the master key"):
        installation.install(now=NOW)
    assert Installation.objects.count() == 1
