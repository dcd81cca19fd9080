from django.db import models


class Outcome(models.TextChoices):
    PENDING = "pending", "No decision yet"
    APPROVED = "approved"
    DENIED = "denied"
    COUNTEROFFER = "counteroffer"
    ACCEPTED = "accepted", "Counteroffer accepted"
    INCOMPLETE = "incomplete"
    WITHDRAWN = "withdrawn"
    ACCOUNT_CLOSED = "account_closed", "Account closed"
    LIMIT_CUT = "limit_cut", "Limit cut"
    INCREASE_REFUSED = "increase_refused", "Increase refused"
    OVERTURNED = "overturned"


class Mode(models.TextChoices):
    LIVE = "live", "Live: send notices"
    HISTORY = "history", "History: store only"
    SHADOW = "shadow", "Shadow: prepare notices and send none"


ON_ACCOUNT = {Outcome.ACCOUNT_CLOSED, Outcome.LIMIT_CUT}
ADVERSE = {Outcome.DENIED, Outcome.COUNTEROFFER, Outcome.INCREASE_REFUSED, *ON_ACCOUNT}
UNDECIDED = {Outcome.PENDING, Outcome.INCOMPLETE}
