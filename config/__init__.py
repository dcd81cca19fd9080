"""Every process of Reasonbook's imports this package first, so it sets how often Python collects garbage."""

import atexit
import gc

# Starting, and drawing a letter, make many objects. At Python's own threshold, sweeping them slows both.
# With the zeros, older objects are swept as often as usual. Otherwise an export keeps its finished batches.
gc.set_threshold(20_000, 0, 0)
# Python would sweep every loaded library again as it ends, to free memory that the system takes back anyway.
atexit.register(gc.freeze)
