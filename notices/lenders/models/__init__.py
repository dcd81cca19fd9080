from notices.lenders.models.creditor import Creditor, CreditorProfile, Membership, Role
from notices.lenders.models.errands import Errand, ModelReport, ModelUpload, ModelUploadFile, ReportOrder
from notices.lenders.models.invitation import Invitation
from notices.lenders.models.model_version import ModelFiles, ModelVersion
from notices.lenders.models.product import Product, ProductPolicy

__all__ = [
    "Creditor",
    "CreditorProfile",
    "Errand",
    "Invitation",
    "Membership",
    "ModelFiles",
    "ModelReport",
    "ModelUpload",
    "ModelUploadFile",
    "ModelVersion",
    "Product",
    "ProductPolicy",
    "ReportOrder",
    "Role",
]
