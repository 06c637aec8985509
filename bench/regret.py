"""Runs the loop of proposing and measuring with Yates, doekit and random search, and compares their regret.

All three get the same starting runs, budget and noise. Regret is how far the best run made is, without its
noise, from the function's least value. doekit's results are kept in FOLDER, since they do not change.
"""

import argparse
import json
import os
import subprocess
import sys
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

os.environ.update(dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"], "1"))

import doekit
import numpy as np
import pandas as pd
from scipy.stats import qmc
from surfaces import SETS, Array, Surface

BATCH = 4
# The runs so far, their responses and a seed give the next batch.
Proposer = Callable[[Array, Array, int], Array]


@dataclass
class Protocol:
    start: str
    waves: int
    noise: float


def names(factors: int) -> list[str]:
    return [f"x{index + 1}" for index in range(factors)]


def starting_runs(kind: str, factors: int, seed: int) -> Array:
    if kind == "hypercube":
        return qmc.LatinHypercube(factors, seed=seed).random(max(10, 4 * factors))
    if factors == 2:
        return np.array([[a, b] for a in (0, 0.5, 1) for b in (0, 0.5, 1)] + [[0.5, 0.5]] * 2)
    runs = doekit.box_behnken(dict.fromkeys(names(factors), (0, 1))).matrix.to_numpy(float)
    return (runs - runs.min()) / np.ptp(runs)


def by_yates(program: str) -> Proposer:
    def propose(runs: Array, responses: Array, seed: int) -> Array:
        factors = names(runs.shape[1])
        arguments = {
            "factors": {name: [0, 1] for name in factors},
            "runs": [dict(zip(factors, run, strict=True)) for run in runs.tolist()],
            "response": responses.tolist(),
            "intent": "optimize",
            "direction": "minimize",
            "n_add": BATCH,
            "seed": seed,
        }
        steps = json.dumps([{"tool": "propose_and_decide", "arguments": arguments}])
        [result] = json.loads(subprocess.check_output([program, "run"], input=steps, text=True))
        return np.array([[run[name] for name in factors] for run in result["proposed_runs"]])

    return propose


def by_doekit(runs: Array, responses: Array, seed: int) -> Array:
    """As its tool_propose_and_decide does, which itself takes only two named designs and maximises."""
    factors = names(runs.shape[1])
    model = doekit.Model.full_quadratic(factors)
    bounds = [doekit.ContinuousFactor(name, 0, 1) for name in factors]
    design = doekit.Design(pd.DataFrame(runs, columns=factors), bounds, model)
    proposal = doekit.propose_next_runs(design, -responses, BATCH, model, intent="optimize", seed=seed)
    return proposal.added.matrix[factors].to_numpy(float)


def by_chance(runs: Array, _: Array, seed: int) -> Array:
    return np.random.default_rng([seed, 2]).random((BATCH, runs.shape[1]))


def regret(propose: Proposer, surface: Surface, protocol: Protocol, seed: int) -> float:
    truth, random = surface.for_seed(seed), np.random.default_rng([seed, 3])
    sd = protocol.noise * truth(random.random((4000, surface.factors))).std()
    runs = starting_runs(protocol.start, surface.factors, seed)
    errors = random.normal(0, sd, len(runs) + BATCH * protocol.waves)
    for wave in range(protocol.waves):
        runs = np.vstack([runs, propose(runs, truth(runs) + errors[: len(runs)], 100 * seed + wave)])
    return float(truth(runs).min())


def doekit_regret(folder: Path, surface: Surface, protocol: Protocol, seed: int) -> float:
    key = [doekit.__version__, surface.name, *vars(protocol).values(), seed]
    path = folder / "_".join(map(str, key))
    if not path.exists():
        path.write_text(str(regret(by_doekit, surface, protocol, seed)))
    return float(path.read_text())


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", help="the yates binary")
    parser.add_argument("folder", type=Path)
    parser.add_argument("--sets", nargs="+", choices=SETS, default=list(SETS))
    parser.add_argument("--start", choices=["hypercube", "classical"], default="hypercube")
    parser.add_argument("--waves", type=int, default=6)
    parser.add_argument("--noise", type=float, default=0.05, help="as a share of the function's SD")
    parser.add_argument("--seeds", type=int, default=20)
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)
    warnings.simplefilter("ignore")
    protocol, seeds = Protocol(options.start, options.waves, options.noise), range(options.seeds)
    is_met = True
    print("| Function | Yates | doekit | Random | Yates / doekit |\n| --- | --: | --: | --: | --: |")
    for name in options.sets:
        ratios = []
        for surface in SETS[name]:
            ours, chance = (
                np.median([regret(propose, surface, protocol, seed) for seed in seeds])
                for propose in (by_yates(options.program), by_chance)
            )
            theirs = np.median([doekit_regret(options.folder, surface, protocol, seed) for seed in seeds])
            ratios.append(ours / theirs)
            print(
                f"| {surface.name} | {ours:.3g} | {theirs:.3g} | {chance:.3g} | {ratios[-1]:.2f} |",
                flush=True,
            )
        mean = np.exp(np.log(ratios).mean())
        print(f"| **Geometric mean, {name}** | | | | **{mean:.2f}** |", flush=True)
        is_met &= name != "standard" or (max(ratios) <= 1 and mean <= 0.5)
    return 0 if is_met else 1


if __name__ == "__main__":
    sys.exit(main())
