import pytest
from django.db import connections

from notices.core.models import User


@pytest.fixture
def used(transactional_db):
    """Connections that must be closed by the time that a fixture named after this one has ended."""
    used = []
    yield used
    assert [connection.connection for connection in used] == [None] * len(used)


def test_the_tab_leaves_no_connection_to_keep_the_database_from_being_dropped(used, tab):
    assert not User.objects.exists()
    used.append(connections["default"])
