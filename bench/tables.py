"""The benchmark's tables, made from a seed."""

import subprocess
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.random import Generator


def labels(prefix: str, codes: np.ndarray) -> list[str]:
    return [f"{prefix}{code:04d}" for code in codes]


def assay(random: Generator, rows: int, batches: int) -> pd.DataFrame:
    batch, formulation = random.integers(batches, size=rows), random.integers(3, size=rows)
    dose = 5 * random.integers(4, size=rows)
    expected = 20 + np.array([0, 3.5, -1.5])[formulation] + 0.22 * dose + random.normal(0, 2, batches)[batch]
    return pd.DataFrame(
        {
            "batch": labels("B", batch),
            "formulation": np.array(["A", "B", "C"])[formulation],
            "dose": dose,
            "operator": np.array(["Op1", "Op2", "Op3"])[random.integers(3, size=rows)],
            "replicate": random.integers(1, 5, size=rows),
            "y": random.normal(expected, 1.5).round(3),
        }
    )


def slopes(random: Generator) -> pd.DataFrame:
    subject, day = random.integers(2000, size=100_000), random.uniform(0, 10, 100_000).round(2)
    level, trend = random.normal(250, 25, 2000)[subject], random.normal(10, 6, 2000)[subject]
    return pd.DataFrame(
        {"subject": labels("S", subject), "day": day, "y": random.normal(level + trend * day, 25).round(2)}
    )


def binary(random: Generator) -> pd.DataFrame:
    site, arm, x = (
        random.integers(400, size=20_000),
        random.integers(2, size=20_000),
        random.normal(size=20_000).round(3),
    )
    log_odds = -0.2 + 0.4 * x + 0.3 * arm + random.normal(size=400)[site]
    y = random.binomial(1, 1 / (1 + np.exp(-log_odds)))
    return pd.DataFrame({"site": labels("G", site), "x": x, "arm": np.array(["A", "B"])[arm], "y": y})


def wide(random: Generator) -> pd.DataFrame:
    x = random.normal(size=(200_000, 20)).round(3)
    table = pd.DataFrame(x, columns=[f"x{index}" for index in range(1, 21)])
    return table.assign(y=random.normal(x @ random.normal(size=20)).round(3))


def curves(random: Generator) -> pd.DataFrame:
    compound, conc = np.repeat(np.arange(1000), 30), np.tile(np.repeat(np.logspace(-3, 1.5, 10), 3), 1000)
    ec50, hill = 10 ** random.uniform(-1.5, 0, 1000)[compound], random.uniform(0.8, 2, 1000)[compound]
    y = random.normal(5 + 95 / (1 + (ec50 / conc) ** hill), 4).round(2)
    return pd.DataFrame({"compound": labels("C", compound), "conc": conc, "y": y})


MAKERS: dict[str, Callable[[Generator], pd.DataFrame]] = {
    "assay_small": lambda random: assay(random, 1728, 12),
    "assay_1m": lambda random: assay(random, 1_000_000, 1000),
    "slopes": slopes,
    "binary": binary,
    "wide": wide,
    "curves": curves,
}


def write(name: str, folder: Path, seed: int) -> Path:
    path = folder / f"{name}.csv"
    if name == "insteval":
        export = "write.csv(lme4::InstEval[c('s', 'd', 'dept', 'service', 'y')], commandArgs(TRUE), row.names = FALSE, quote = FALSE)"
        subprocess.run(["Rscript", "-e", export, path], check=True)
    else:
        MAKERS[name](np.random.default_rng(seed)).to_csv(path, index=False)
    return path
