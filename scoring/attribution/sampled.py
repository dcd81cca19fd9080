"""Attribution for models that are neither additive nor trees: shap's permutation method, with its error.

Only the orders of the fields are sampled; every mixture is averaged over the whole reference. The seed is
a hash of the applicant's inputs, so an applicant gets the same answer alone, in a batch, or years later.
"""

import hashlib
import threading

import numpy as np

from scoring.frozen.base import Unscorable
from scoring.frozen.graph import Graph

# Each is one order of the fields and its reverse.
ORDERS = 16
# shap draws from NumPy's global generator.
_GLOBAL_GENERATOR = threading.Lock()


class SampledAttribution:
    def __init__(self, core: Graph, reference: np.ndarray) -> None:
        self._core = core
        self._reference = core.encode(reference)
        self.baseline = float(core.run(self._reference).mean())

    def explain(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        contributions, error = np.zeros(values.shape), np.zeros(values.shape[1])
        for row, encoded in enumerate(self._core.encode(values).T):
            draws = self._draw(values[:, row], encoded)
            if not np.isfinite(draws).all():
                raise Unscorable(int(np.argmin(np.isfinite(draws).all(axis=0))), row)
            contributions[:, row] = draws.mean(axis=0)
            error[row] = draws.std(axis=0, ddof=1).max() / np.sqrt(ORDERS)
        return contributions, error

    def _draw(self, applicant: np.ndarray, encoded: np.ndarray) -> np.ndarray:
        import shap

        core, known = self._core, dict[bytes, float]()

        # shap is shown a game of switches, one for each field. Its own masker would take values that are
        # merely close as equal, and cannot move all the columns of a field together.
        def play(switches: np.ndarray) -> np.ndarray:
            for on in switches > 0:
                if on.tobytes() not in known:
                    mixed = np.where(on[core.owners, None], encoded[:, None], self._reference)
                    known[on.tobytes()] = core.run(mixed).mean()
            return np.array([known[on.tobytes()] for on in switches > 0])

        count = len(applicant)
        # Every kind of NaN, and both zeros, must hash alike.
        digest = hashlib.sha256((np.nan_to_num(applicant, nan=np.inf) + 0.0).astype("<f8").tobytes()).digest()
        with _GLOBAL_GENERATOR:
            state = np.random.get_state()
            try:
                explainer = shap.PermutationExplainer(
                    play, lambda mask, row: (row * mask)[None, :], seed=int.from_bytes(digest[:4])
                )
                return explainer(np.ones((ORDERS, count)), max_evals=2 * count + 1, silent=True).values
            finally:
                np.random.set_state(state)
