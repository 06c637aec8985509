"""doekit's search for a D-optimal design, among the points of a three-level grid."""

from itertools import product
from typing import Any

import doekit
import pandas as pd

ARGUMENTS: dict[str, Any] = {
    "design_type": "d_optimal",
    "factors": {name: [-1, 1] for name in "ABCDEFGH"},
    "n_runs": 60,
    "model_order": "quadratic",
}
NAMES = list(ARGUMENTS["factors"])
MODEL = doekit.Model.full_quadratic(NAMES)
CANDIDATES = doekit.Design(
    matrix=pd.DataFrame(list(product([-1.0, 0.0, 1.0], repeat=len(NAMES))), columns=NAMES),
    factors=[doekit.ContinuousFactor(name, -1, 1) for name in NAMES],
)


def search() -> Any:
    return doekit.optimal_design(CANDIDATES, ARGUMENTS["n_runs"], model=MODEL, seed=0)


def efficiency(design: Any) -> float:
    return float(doekit.evaluate(design, model=MODEL).d_efficiency)
