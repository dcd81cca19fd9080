"""Orders a fair-lending study, and gives its report."""

from datetime import datetime

from django.shortcuts import get_object_or_404
from django.utils import timezone
from drf_spectacular.utils import extend_schema
from pydantic import Field
from rest_framework.request import Request
from rest_framework.response import Response

from notices.api.base import KeyView
from notices.api.idempotency import idempotent
from notices.api.models import Scope
from notices.api.schema import IDEMPOTENCY_KEY, responses
from notices.core import ledger
from notices.core.errors import Refused
from notices.core.values import Value
from notices.credit_models.models import ModelVersion
from notices.decisions.schema import Day, Short
from notices.studies.models import Study, StudyResult
from notices.studies.orders import order_study
from scoring.report import Section
from scoring.studies.settings import FairLendingSettings


class FairLendingOrder(Value):
    product: Short = Field(default="", description="A product's code. Otherwise all products.")
    model: Short = Field(default="", description="The version in which to look for proxies and score gaps.")
    first_day: Day | None = Field(default=None, description="Applied on or after.")
    last_day: Day | None = Field(default=None, description="Applied on or before.")
    settings: FairLendingSettings = FairLendingSettings()


class FairLendingStudy(Value):
    id: int
    state: str = Field(description="`waiting`, `done` or `failed`.")
    failure: str
    asked_at: datetime
    sections: list[Section] = Field(description="The report, once the study is done.")


def _answer(study: Study, result: StudyResult | None = None) -> dict:
    sections = result.report["sections"] if result else []
    return FairLendingStudy(
        id=study.pk, state=study.state, failure=study.failure, asked_at=study.asked_at, sections=sections
    ).as_json()


class Studies(KeyView):
    scope = Scope.FAIR_LENDING

    @extend_schema(
        operation_id="order_fair_lending_study",
        request=FairLendingOrder,
        responses=responses(http_202=FairLendingStudy),
        parameters=[IDEMPOTENCY_KEY],
    )
    @idempotent
    def post(self, request: Request) -> Response:
        """Order a study. A worker runs it, so ask for it by its `id` until it is no longer waiting."""
        order = self.body(FairLendingOrder)
        product = self.creditor.products.filter(code__iexact=order.product).first()
        version = ModelVersion.by_label(self.creditor.model_versions.all()).get(order.model)
        for kind, name, found in (("product", order.product, product), ("model", order.model, version)):
            if name and not found:
                raise Refused(f"There is no {kind} “{name}”.")
        study = order_study(
            creditor=self.creditor,
            settings=order.settings,
            product=product,
            model_version=version,
            first_day=order.first_day,
            last_day=order.last_day,
            by=self.key.actor,
            now=timezone.now(),
        )
        return Response(_answer(study), status=202)


class OneStudy(KeyView):
    scope = Scope.FAIR_LENDING

    @extend_schema(operation_id="fair_lending_study", responses=responses(http_200=FairLendingStudy))
    def get(self, request: Request, id: int) -> Response:
        """A study, with its report when it is done. It has no figure for any one person."""
        study = get_object_or_404(self.creditor.studies, kind=Study.Kind.FAIR_LENDING, pk=id)
        if result := StudyResult.objects.filter(study=study).first():
            ledger.log("data.viewed", study, by=self.key.actor, now=timezone.now())
        return Response(_answer(study, result))
