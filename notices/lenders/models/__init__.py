from notices.lenders.models.creditor import Creditor, CreditorProfile, Membership, Role
from notices.lenders.models.model_version import ModelFiles, ModelVersion
from notices.lenders.models.product import Product, ProductPolicy

__all__ = [
    "Creditor",
    "CreditorProfile",
    "Membership",
    "ModelFiles",
    "ModelVersion",
    "Product",
    "ProductPolicy",
    "Role",
]
