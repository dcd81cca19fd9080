from notices.decisions.models.application import Applicant, Application, ApplicationWork, Contact
from notices.decisions.models.decision import Decision, RefusedRow
from notices.decisions.models.import_profile import Feed, ImportProfile
from notices.decisions.models.reasons import CitedReason, Override, ReasonSet
from notices.decisions.models.requests import ApplicantRequest, RequestAnswer, WrittenAnswer
from notices.decisions.models.second_review import SecondReview
from notices.decisions.models.upload import Upload, UploadPart, UploadRefusal

__all__ = [
    "Applicant",
    "ApplicantRequest",
    "Application",
    "ApplicationWork",
    "CitedReason",
    "Contact",
    "Decision",
    "Feed",
    "ImportProfile",
    "Override",
    "ReasonSet",
    "RefusedRow",
    "RequestAnswer",
    "SecondReview",
    "Upload",
    "UploadPart",
    "UploadRefusal",
    "WrittenAnswer",
]
