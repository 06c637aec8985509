"""Test functions to minimise, each on the unit cube, with its least value."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike

Array: TypeAlias = np.ndarray


@dataclass
class Surface:
    name: str
    formula: Callable[[Array], Array]
    low: ArrayLike
    high: ArrayLike
    factors: int
    least: float
    # Moves the optimum, for each seed, by up to this share of each range.
    shift: float = 0.0

    def for_seed(self, seed: int) -> Callable[[Array], Array]:
        """The distance above the least value, for rows of settings from 0 to 1."""
        offset = np.random.default_rng([seed, 1]).uniform(-self.shift, self.shift, self.factors)
        low, high = np.asarray(self.low), np.asarray(self.high)
        return lambda unit: self.formula((low + (unit + offset) * (high - low)).T) - self.least


def branin(x: Array) -> Array:
    valley = x[1] - 5.1 / (4 * np.pi**2) * x[0] ** 2 + 5 / np.pi * x[0] - 6
    return valley**2 + 10 * (1 - 1 / (8 * np.pi)) * np.cos(x[0]) + 10


def hartmann(widths: list[list[float]], centres: list[list[int]]) -> Callable[[Array], Array]:
    a, p = np.array(widths)[:, :, None], 1e-4 * np.array(centres)[:, :, None]
    return lambda x: -np.array([1, 1.2, 3, 3.2]) @ np.exp(-(a * (x - p) ** 2).sum(1))


hartmann_3 = hartmann(
    [[3, 10, 30], [0.1, 10, 35], [3, 10, 30], [0.1, 10, 35]],
    [[3689, 1170, 2673], [4699, 4387, 7470], [1091, 8732, 5547], [381, 5743, 8828]],
)
hartmann_6 = hartmann(
    [
        [10, 3, 17, 3.5, 1.7, 8],
        [0.05, 10, 17, 0.1, 8, 14],
        [3, 3.5, 1.7, 10, 17, 8],
        [17, 8, 0.05, 10, 0.1, 14],
    ],
    [
        [1312, 1696, 5569, 124, 8283, 5886],
        [2329, 4135, 8307, 3736, 1004, 9991],
        [2348, 1451, 3522, 2883, 3047, 6650],
        [4047, 8828, 8732, 5743, 1091, 381],
    ],
)


def rosenbrock(x: Array) -> Array:
    return (100 * (x[1:] - x[:-1] ** 2) ** 2 + (1 - x[:-1]) ** 2).sum(0)


def ackley(x: Array) -> Array:
    return 20 + np.e - 20 * np.exp(-0.2 * np.sqrt((x**2).mean(0))) - np.exp(np.cos(2 * np.pi * x).mean(0))


def goldstein_price(x: Array) -> Array:
    a, b = x
    first = 1 + (a + b + 1) ** 2 * (19 - 14 * a + 3 * a**2 - 14 * b + 6 * a * b + 3 * b**2)
    return first * (30 + (2 * a - 3 * b) ** 2 * (18 - 32 * a + 12 * a**2 + 48 * b - 36 * a * b + 27 * b**2))


def camel(x: Array) -> Array:
    a, b = x
    return (4 - 2.1 * a**2 + a**4 / 3) * a**2 + a * b + (4 * b**2 - 4) * b**2


def levy(x: Array) -> Array:
    w = 1 + (x - 1) / 4
    middle = ((w[:-1] - 1) ** 2 * (1 + 10 * np.sin(np.pi * w[:-1] + 1) ** 2)).sum(0)
    return np.sin(np.pi * w[0]) ** 2 + middle + (w[-1] - 1) ** 2 * (1 + np.sin(2 * np.pi * w[-1]) ** 2)


def styblinski_tang(x: Array) -> Array:
    return (x**4 - 16 * x**2 + 5 * x).sum(0) / 2


def quadratic(x: Array) -> Array:
    return np.array([1, 2, 0.5, 3]) @ x**2 + x[0] * x[1] - x[2] * x[3]


def ridge(x: Array) -> Array:
    return 1 - np.exp(-3 * (x[0] - x[1]) ** 2 - 0.3 * (x[0] + x[1]) ** 2 - x[2] ** 2)


def griewank(x: Array) -> Array:
    return 1 + (x**2).sum(0) / 4000 - np.cos(x / np.sqrt(np.arange(1, len(x) + 1))[:, None]).prod(0)


def michalewicz(x: Array) -> Array:
    return -(np.sin(x) * np.sin(np.arange(1, len(x) + 1)[:, None] * x**2 / np.pi) ** 20).sum(0)


def himmelblau(x: Array) -> Array:
    return (x[0] ** 2 + x[1] - 11) ** 2 + (x[0] + x[1] ** 2 - 7) ** 2


def dixon_price(x: Array) -> Array:
    return (x[0] - 1) ** 2 + np.arange(2, len(x) + 1) @ (2 * x[1:] ** 2 - x[:-1]) ** 2


def rastrigin(x: Array) -> Array:
    return (10 + x**2 - 10 * np.cos(2 * np.pi * x)).sum(0)


def sparse_peak(x: Array) -> Array:
    """Only three of the factors matter."""
    return 1 - 1 / (1 + 4 * x[0] ** 2 + 2 * x[2] ** 2 + 3 * (x[4] - 0.5 * x[0]) ** 2)


SETS = {
    "standard": [
        Surface("Branin", branin, [-5, 0], [10, 15], 2, 0.397887),
        Surface("Hartmann-3", hartmann_3, 0, 1, 3, -3.862782),
        Surface("Hartmann-6", hartmann_6, 0, 1, 6, -3.322369),
        Surface("Rosenbrock-4", rosenbrock, -2.048, 2.048, 4, 0),
        Surface("Ackley-5", ackley, -32.768, 32.768, 5, 0, shift=0.2),
    ],
    "other": [
        Surface("Goldstein-Price", goldstein_price, -2, 2, 2, 3, shift=0.1),
        Surface("Six-hump camel", camel, [-3, -2], [3, 2], 2, -1.031629, shift=0.15),
        Surface("Levy-4", levy, -10, 10, 4, 0, shift=0.2),
        Surface("Styblinski-Tang-3", styblinski_tang, -5, 5, 3, -117.498498, shift=0.1),
        Surface("Quadratic-4", quadratic, -1, 1, 4, 0, shift=0.35),
        Surface("Ridge-3", ridge, -1, 1, 3, 0, shift=0.35),
    ],
    # No constant of the method was chosen with these in view.
    "unseen": [
        Surface("Griewank-3", griewank, -600, 600, 3, 0, shift=0.3),
        Surface("Michalewicz-2", michalewicz, 0, np.pi, 2, -1.801304, shift=0.1),
        Surface("Himmelblau", himmelblau, -5, 5, 2, 0, shift=0.1),
        Surface("Dixon-Price-4", dixon_price, -10, 10, 4, 0, shift=0.2),
        Surface("Rastrigin-3", rastrigin, -5.12, 5.12, 3, 0, shift=0.3),
        Surface("Sparse peak-6", sparse_peak, -1, 1, 6, 0, shift=0.3),
    ],
}
