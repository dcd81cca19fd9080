"""What the API refuses, and what it must not refuse."""

from uuid import UUID

import pytest
from django.urls import reverse
from django.urls.converters import IntConverter

from notices.api.urls import urlpatterns
from notices.decisions.history import ApplicationHistory
from notices.decisions.models import Application
from notices.lenders.models import Product, ProductPolicy
from tests.helpers.lender import denial


def post(api, name, body, **query):
    return api.post(reverse(f"api:{name}", query=query), body, content_type="application/json")


def test_a_misspelt_dry_run_never_sends_a_letter(api):
    for query in ({"dryrun": "true"}, {"dry_run": "ture"}, {"dry_run": ""}):
        response = post(api, "decisions", denial(), **query)
        assert (response.status_code, response.json()["errors"][0]["field"]) == (400, *query)
    assert not Application.objects.exists()


def test_every_endpoint_refuses_an_unknown_query_parameter(api):
    for route in (route for route in urlpatterns if route.name != "docs"):
        args = [
            1 if isinstance(kind, IntConverter) else UUID(int=0) for kind in route.pattern.converters.values()
        ]
        method = "get" if hasattr(route.callback.cls, "get") else "post"
        response = getattr(api, method)(reverse(f"api:{route.name}", args=args, query={"test": "1"}))
        assert (response.status_code, b"no such query parameter" in response.content) == (400, True), route


def test_a_query_parameter_given_twice_is_refused(api):
    assert api.get(reverse("api:notices") + "?state=held&state=sent").status_code == 400


def test_only_an_approved_second_product_makes_a_decision_name_its_product(api, lender):
    card = Product.objects.create(creditor=lender.creditor, code="card", name="Card")
    assert post(api, "decisions", denial()).status_code == 201
    assert Application.objects.get().product == lender.product
    lender.approve(ProductPolicy(product=card, printed_name="Card"))
    assert post(api, "decisions", denial("A-2")).status_code == 422


@pytest.mark.parametrize(
    ("change", "status", "email"),
    [
        ({"email": ""}, 204, "avery@example.com"),
        ({"erase": ["email"]}, 204, ""),
        ({"erase": ["email"], "email": "new@example.com"}, 400, "avery@example.com"),
        ({"erase": ["emial"]}, 400, "avery@example.com"),
        ({"reference": "a-1", "email": "new@example.com"}, 204, "new@example.com"),
        ({"reference": "a-1", "name": "Blake Example", "email": "new@example.com"}, 404, "avery@example.com"),
    ],
)
def test_a_contact_changes_only_as_it_is_told_to(api, lender, change, status, email):
    [receipt] = lender.store(denial())
    assert post(api, "contacts", {"reference": "A-1"} | change).status_code == status
    assert ApplicationHistory.of(receipt.decision.application_id).contact("primary").details.email == email


def test_notices_are_listed_by_a_reference_in_any_case(api, lender):
    lender.decide(denial())
    assert len(api.get(reverse("api:notices"), {"reference": "a-1"}).json()["results"]) == 1
