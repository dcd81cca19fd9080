from notices.studies.models.demographics import Demographics
from notices.studies.models.loans import BureauFile, LoanHistory
from notices.studies.models.quarterly_report import QuarterlyReport, QuarterlyResult
from notices.studies.models.study import Intake, KeptInput, Study, StudyResult
from notices.studies.models.uploaded_inputs import UploadedInputs

__all__ = [
    "BureauFile",
    "Demographics",
    "Intake",
    "KeptInput",
    "LoanHistory",
    "QuarterlyReport",
    "QuarterlyResult",
    "Study",
    "StudyResult",
    "UploadedInputs",
]
