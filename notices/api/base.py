"""What every endpoint shares: the key, its scope and rate, and how a query and a body are read."""

from collections.abc import Collection, Sequence
from functools import cached_property
from typing import Annotated, Any, ClassVar, TypeVar, cast

from django.conf import settings
from django.utils import timezone
from pydantic import BaseModel, Field, ValidationError
from rest_framework import exceptions
from rest_framework.authentication import BaseAuthentication
from rest_framework.parsers import JSONParser
from rest_framework.renderers import JSONRenderer
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from notices.api import bodies
from notices.api.errors import ApiError, problem
from notices.api.keys import use_key
from notices.api.models import ApiKey, Scope
from notices.core.errors import Refused
from notices.core.values import Value, faults
from notices.decisions.models.decision import Fault
from notices.decisions.rulebook import Rulebook
from notices.decisions.rulebook_cache import cached_rulebook
from notices.lenders.models import Creditor

BINARY = "application/octet-stream"

M = TypeVar("M", bound=BaseModel)
Number = Annotated[int, Field(ge=0, lt=2**63)]
NextCursor = Annotated[int | None, Field(description="The `cursor` of the next page. Null on the last.")]


class Paged(Value):
    """How every list is asked for."""

    cursor: Number | None = Field(default=None, description="The `next` of the page before.")
    limit: int = Field(default=100, ge=1, le=1000, description="The most results on one page.")

    def cut(self, keys: Sequence[int]) -> int | None:
        """The next cursor, given the keys of up to `limit` + 1 results."""
        return keys[self.limit - 1] if len(keys) > self.limit else None


class KeyAuthentication(BaseAuthentication):
    """It also enforces the key's rate, because one round trip finds the key and counts its use."""

    def authenticate(self, request: Request) -> tuple[Any, ApiKey]:
        scheme, _, secret = request.headers.get("Authorization", "").partition(" ")
        if scheme.lower() == "bearer":
            key, is_within_rate = use_key(
                secret.strip(), most=settings.REASONBOOK_API_RATE, now=timezone.now()
            )
            if key and is_within_rate:
                return None, key
            if key:
                raise exceptions.Throttled(wait=60 - timezone.now().second)
        raise exceptions.AuthenticationFailed("Send a valid API key as `Authorization: Bearer KEY`.")

    def authenticate_header(self, request: Request) -> str:
        return "Bearer"


class StrictView(APIView):
    """Refuses a query parameter that it would ignore: whoever asks for a dry run must not get a real one."""

    query_parameters: ClassVar[Collection[str]] = ()

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        for name, values in request.query_params.lists():
            if name not in self.query_parameters:
                known = ", ".join(self.query_parameters) or "none"
                message = f"There is no such query parameter. This takes {known}."
                raise ApiError(400, errors=[Fault(field=name, message=message)])
            if len(values) > 1:
                raise ApiError(400, errors=[Fault(field=name, message="Give this query parameter once.")])

    def handle_exception(self, exc: Exception) -> Response:
        error = ApiError(409, str(exc)) if isinstance(exc, Refused) else exc
        response = super().handle_exception(error)
        own: dict[str, Any] = {}
        if isinstance(error, ApiError):
            own = {"code": error.code, "errors": error.errors}
        response.data = problem(self.request, response.status_code, str(response.data["detail"]), **own)
        self.request.accepted_renderer = JSONRenderer()
        self.request.accepted_media_type = JSONRenderer.media_type
        return response


class KeyView(StrictView):
    """An endpoint that serves one creditor: the key's."""

    scope: ClassVar[Scope]
    takes_test_keys: ClassVar[bool] = False

    authentication_classes = [KeyAuthentication]
    permission_classes = []
    parser_classes = [JSONParser]  # for the schema. `data` reads the body
    renderer_classes = [JSONRenderer]

    @property
    def key(self) -> ApiKey:
        return cast(ApiKey, self.request.auth)

    @property
    def creditor(self) -> Creditor:
        return self.key.creditor

    def check_permissions(self, request: Request) -> None:
        self.require_scope(self.scope)
        if self.key.is_test and not self.takes_test_keys:
            raise ApiError(403, "A test key cannot use this endpoint.", code="live_key_required")

    def require_scope(self, scope: Scope) -> None:
        if scope not in self.key.scopes:
            raise ApiError(403, f"This key lacks the scope “{scope}”.", code="missing_scope")

    @cached_property
    def rulebook(self) -> Rulebook:
        return cached_rulebook(self.creditor, timezone.now())

    @cached_property
    def raw_body(self) -> bytes:
        return bodies.read_body(self.request._request)

    @cached_property
    def data(self) -> Any:
        return bodies.parse_json(self.raw_body, self.request._request.content_type)

    def body(self, kind: type[M]) -> M:
        return _validated(kind, self.data)

    def query(self, kind: type[M]) -> M:
        return _validated(kind, self.request.query_params.dict())

    @property
    def is_dry_run(self) -> bool:
        return False

    def to_keep(self, answer: Any) -> Any:
        """What is kept of an answer under its Idempotency-Key."""
        return answer

    def from_kept(self, kept: Any) -> Any:
        return kept

    def perform_content_negotiation(self, request: Request, force: bool = False) -> tuple:
        """A client that accepts only a file's type still gets its errors as JSON."""
        return JSONRenderer(), JSONRenderer.media_type

    def finalize_response(self, request: Request, response: Any, *args: Any, **kwargs: Any) -> Response:
        if not isinstance(response, Response) and request.headers.get("Accept") == BINARY:
            response["Content-Type"] = BINARY
        response.setdefault("Cache-Control", "no-store")
        return super().finalize_response(request, response, *args, **kwargs)


def _validated(kind: type[M], data: Any) -> M:
    try:
        return kind.model_validate(data)
    except ValidationError as error:
        found = [Fault(field=".".join(map(str, at)) or "body", message=text) for at, text in faults(error)]
        raise ApiError(400, errors=found) from error
