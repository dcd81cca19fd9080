from notices.core.background import Clock, job
from notices.lenders import errands
from notices.lenders.models import ReportOrder
from notices.phrasing import candidates, mapping


@job()
def suggest_wording(clock: Clock) -> int:
    return candidates.answer_due(clock)


@job()
def validate_models(clock: Clock) -> int:
    return errands.run_next(ReportOrder.objects.filter(against=None), mapping.validate, clock)
