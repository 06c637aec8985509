"""Times Yates and its peers on the same tables in one run, and checks that their answers agree.

    run.py FOLDER [WORKLOAD...]

SEED in the environment picks other tables. Every program gets one thread, and its best time counts.
"""

import json
import math
import os
import subprocess
import sys
import time
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

os.environ.update(
    dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "RAYON_NUM_THREADS", "POLARS_MAX_THREADS"], "1")
)

import glmm
import lme_python
import numpy as np
import optimal
import pandas as pd
import polars as pl
import tables
from doekit.adapters.mcp import tool_propose_and_decide
from scipy.optimize import curve_fit

# A peer's name, its best time in milliseconds, and one number of its answer.
Timing = tuple[str, float, float]


@dataclass
class Workload:
    name: str
    table: str | None
    tool: str | None
    arguments: dict[str, Any]


def model(name: str, table: str, formula: str, tool: str = "fit_mixed_model", **more: str) -> Workload:
    return Workload(name, table, tool, {"formula": formula, **more})


SIMULATION = {
    "experiment": {
        "responses": [{"name": "y"}],
        "units": [
            {"name": "animal", "per_treatment": 8},
            {"name": "reading", "within": ["animal"], "count": 6},
        ],
        "treatments": [{"name": "arm", "levels": ["control", "drug"], "applied_to": "animal"}],
    },
    "difference": 1,
    "sd": 1,
    "unit_sds": {"animal": 1},
    "n_simulations": 200,
    "compare_sizes": False,
}

PROPOSAL = {
    "design_type": "box_behnken",
    "factors": {"temp": [150, 200], "pressure": [1, 5], "time": [30, 90]},
    "response": [62, 71, 68, 74, 59, 70, 65, 78, 66, 73, 69, 80, 82, 81, 83],
    "intent": "optimize",
    "acquisition": "ei",
    "budget": 20,
}

WORKLOADS = [
    model("lmm_small", "assay_small", "y ~ formulation + dose + (1 | batch)"),
    model("lmm_1m", "assay_1m", "y ~ formulation + dose + (1 | batch)"),
    model("lmm_slopes", "slopes", "y ~ day + (1 + day | subject)"),
    model("lmm_crossed", "insteval", "y ~ service + (1 | s) + (1 | d) + (1 | dept)"),
    model("glmm", "binary", "y ~ arm + x + (1 | site)", "fit_glm", family="binomial"),
    model("ols", "wide", "y ~ " + " + ".join(f"x{index}" for index in range(1, 21)), "fit_linear_model"),
    Workload(
        "curves", "curves", "fit_curve", {"response": "y", "x": "conc", "by": "compound", "model": "four_pl"}
    ),
    Workload("propose", None, "propose_and_decide", PROPOSAL),
    Workload("simulate_200", None, "simulate_power", SIMULATION),
    Workload("load_1m", "assay_1m", None, {}),
    Workload("d_optimal", None, "create_design", optimal.ARGUMENTS),
]


def timed(name: str, job: Callable[[], Any], answer: Callable[[Any], float]) -> Timing:
    times: list[float] = []
    while len(times) < 3 or len(times) < 200 and sum(times) < 3:
        start = time.perf_counter()
        result = job()
        times.append(time.perf_counter() - start)
    return name, 1000 * min(times), float(answer(result))


def logistic(log_x: np.ndarray, bottom: float, top: float, log_ec50: float, hill: float) -> np.ndarray:
    return bottom + (top - bottom) / (1 + np.exp(hill * (log_ec50 - log_x)))


def peers(workload: Workload, path: Path | None) -> Iterator[Timing]:
    """The answer is the last coefficient, the first curve's EC50, the power, or the number of rows."""
    if workload.tool == "create_design":
        yield timed("doekit", optimal.search, optimal.efficiency)
        return
    if workload.tool == "propose_and_decide":
        yield timed("doekit", lambda: tool_propose_and_decide(**workload.arguments), lambda it: it["n_added"])
        return
    if path is None:
        output = subprocess.check_output(["Rscript", Path(__file__).with_name("simulate.R")])
        milliseconds, answer = map(float, output.split())
        yield "lmerTest", milliseconds, answer
        return
    if workload.tool is None:
        yield timed("polars", lambda: pl.read_csv(path), len)
        return
    table = pd.read_csv(
        path,
        dtype=dict.fromkeys(["batch", "formulation", "subject", "site", "arm", "s", "d", "dept"], "category"),
    )
    if workload.tool == "fit_curve":
        groups = [(np.log(rows.conc.to_numpy()), rows.y.to_numpy()) for _, rows in table.groupby("compound")]
        yield timed(
            "SciPy",
            lambda: [curve_fit(logistic, x, y, [y.min(), y.max(), x.mean(), 1]) for x, y in groups],
            lambda fits: np.exp(fits[0][0][2]),
        )
        return
    formula = workload.arguments["formula"]
    yield timed(
        "glmm",
        lambda: glmm.fit(table, formula, workload.arguments.get("family", "gaussian")),
        lambda fit: fit.beta[-1],
    )
    if workload.tool == "fit_linear_model":
        script = "d <- read.csv(commandArgs(TRUE)); cat(min(replicate(5, system.time(s <<- summary(lm(y ~ ., d)))[3])) * 1000, tail(coef(s)[, 1], 1))"
        milliseconds, answer = map(float, subprocess.check_output(["Rscript", "-e", script, path]).split())
        yield "R lm", milliseconds, answer
    elif workload.tool == "fit_mixed_model" and workload.name != "lmm_crossed":
        frame = pl.read_csv(path)
        yield timed(
            "lme-rs",
            lambda: lme_python.lmer(formula, data=frame, reml=True),
            lambda fit: fit.coefficients[-1],
        )


def yates(workload: Workload, path: Path | None) -> Timing:
    call = [workload.tool, json.dumps(workload.arguments)] if workload.tool else []
    measured = json.loads(
        subprocess.check_output(["node", Path(__file__).with_name("yates.mjs"), path or "", *call])
    )
    result = measured["result"]
    if workload.tool == "create_design":
        answer = result["efficiencies"]["D_efficiency"]
    elif "parameters" in result:
        answer = next(row["estimate"] for row in result["parameters"] if row["term"] == "ec50")
    elif "n_added" in result:
        answer = result["n_added"]
    elif "power" in result:
        answer = result["power"]
    else:
        answer = result["coefficients"][-1]["estimate"] if workload.tool else result["n_rows"]
    return "Yates", measured["milliseconds"], answer


def main() -> int:
    warnings.simplefilter("ignore")
    folder, names, agreed = Path(sys.argv[1]), sys.argv[2:], True
    folder.mkdir(parents=True, exist_ok=True)
    print("| Workload | Yates, ms | Fastest peer | Its ms | Times as fast |\n| --- | --: | --- | --: | --: |")
    for workload in (workload for workload in WORKLOADS if not names or workload.name in names):
        seed = int(os.environ.get("SEED", "1"))
        path = tables.write(workload.table, folder, seed) if workload.table else None
        (_, ours, answer), others = yates(workload, path), list(peers(workload, path))
        peer, theirs, _ = min(others, key=lambda timing: timing[1])
        print(f"| `{workload.name}` | {ours:.4g} | {peer} | {theirs:.4g} | {theirs / ours:.1f} |", flush=True)
        # Two powers from 200 trials each differ by chance: this is three standard errors.
        chance = 0.15 if workload.tool == "simulate_power" else 0
        for name, _, other in others:
            is_better = workload.tool == "create_design" and answer > other
            if not is_better and not math.isclose(answer, other, rel_tol=2e-3, abs_tol=chance):
                agreed = False
                print(f"{workload.name}: Yates gives {answer} and {name} {other}", file=sys.stderr)
    return 0 if agreed else 1


if __name__ == "__main__":
    sys.exit(main())
