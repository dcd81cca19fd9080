from notices.insights.models.demographics import Demographics
from notices.insights.models.loans import BureauFile, LoanHistory
from notices.insights.models.study import Intake, KeptInput, Study, StudyResult

__all__ = ["BureauFile", "Demographics", "Intake", "KeptInput", "LoanHistory", "Study", "StudyResult"]
