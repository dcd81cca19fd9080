import pytest
from django.test import Client

from notices.api.keys import create_key
from notices.api.models import Scope


@pytest.fixture
def client_with():
    def make(lender, *scopes):
        _, secret = create_key(
            creditor=lender.creditor, name="Test", scopes=scopes, by="test", now=lender.now
        )
        return Client(headers={"Authorization": f"Bearer {secret}"})

    return make


@pytest.fixture
def api(lender, client_with):
    """A client whose key has every scope."""
    return client_with(lender, *Scope.values)
