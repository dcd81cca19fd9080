"""The scheduler's settings in the drill. After an outage, work waits for its next sweep."""

from config.settings import *  # noqa: F403
from config.settings import CELERY_BEAT_SCHEDULE

CELERY_BEAT_SCHEDULE["sweep"]["schedule"] = 1
