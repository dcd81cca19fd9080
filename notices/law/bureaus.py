"""Suggested contact details of the nationwide consumer reporting agencies.

No law lists them, and each agency tells its customers which address to print, so a lender
approves these before any notice uses them.
"""


def nationwide_bureaus() -> dict[str, tuple[str, str, str]]:
    """The name, address and toll-free telephone number of each."""
    return {
        "equifax": ("Equifax", "P.O. Box 740241, Atlanta, GA 30374-0241", "1-800-685-1111"),
        "experian": ("Experian", "P.O. Box 2002, Allen, TX 75013", "1-888-397-3742"),
        "transunion": ("TransUnion", "P.O. Box 1000, Chester, PA 19016", "1-800-888-4213"),
    }
