"""Writes grid.csv. Run `python generate.py`; it needs mpmath, and R with mvtnorm.

The expected values are R's wherever R is within 1e-10 of the same tail in 30-digit arithmetic, and
mpmath's elsewhere; the last column says which. R falls short in the far tails of its noncentral
distributions and of the studentized range, gives no range below 2 degrees of freedom, and has no
deterministic routine for Dunnett's distribution.
"""

import subprocess
from collections import Counter
from collections.abc import Callable
from functools import cache
from itertools import count
from pathlib import Path

from mpmath import (
    beta,
    exp,
    expm1,
    floor,
    inf,
    log,
    log1p,
    loggamma,
    mp,
    mpf,
    ncdf,
    npdf,
    quad,
    sqrt,
)

mp.dps = 30
HERE = Path(__file__).parent
Function = Callable[[mpf], mpf]
Tails = tuple[mpf, mpf]


def lattice_sum(term: Function, start: mpf, step: mpf, lowest: mpf = -inf) -> mpf:
    """The trapezoid rule on a function with one peak, whose error falls exponentially with the step."""
    total, origin = mpf(0), floor(start / step)
    for indices in (count(0, -1), count(1)):
        previous = mpf(0)
        for index in indices:
            at = (origin + index) * step
            value = term(at) if at >= lowest else mpf(0)
            total += value
            if value <= previous and value <= 1e-17 * total:
                break
            previous = value
    return total * step


def tails_of_density(log_density: Function, at: mpf, mode: mpf, spread: mpf) -> Tails:
    """Integrates away from the mode, over pieces that grow until the density has died out."""
    side, height = (1 if at > mode else -1), log_density(at)
    breaks = [mpf(0), min(spread, 1) / 64]
    while log_density(at + side * breaks[-1]) > height - 50:
        breaks.append(breaks[-1] * 2)
    tail = exp(height) * quad(
        lambda u: exp(log_density(at + side * u) - height), breaks, method="gauss-legendre"
    )
    return (1 - tail, tail) if side > 0 else (tail, 1 - tail)


def chi_square(x: mpf, df: mpf) -> Tails:
    a, constant = df / 2, loggamma(df / 2)
    return tails_of_density(lambda u: a * u - exp(u) - constant, log(x / 2), log(a), 1 / sqrt(a))


def beta_at_odds(odds: mpf, a: mpf, b: mpf) -> Tails:
    constant = log(beta(a, b))
    return tails_of_density(
        lambda u: a * u - (a + b) * log1p(exp(u)) - constant, log(odds), log(a / b), sqrt(1 / a + 1 / b)
    )


def f(x: mpf, df1: mpf, df2: mpf) -> Tails:
    return chi_square(x * df1, df1) if df2 == inf else beta_at_odds(x * df1 / df2, df1 / 2, df2 / 2)


def t(x: mpf, df: mpf) -> Tails:
    tail = f(x * x, mpf(1), df)[1] / 2
    return (1 - tail, tail) if x > 0 else (tail, 1 - tail)


def noncentral_f(x: mpf, df1: mpf, df2: mpf, ncp: mpf) -> Tails:
    """The Poisson mixture. Each central tail follows from its neighbour by adding a positive term."""
    mean, a, b = ncp / 2, df1 / 2, df2 / 2
    last = int(3 * mean + 600)

    def step(shape: mpf) -> mpf:
        if df2 == inf:
            return exp(shape * log(a * x) - a * x - loggamma(shape + 1))
        odds = x * df1 / df2
        return odds**shape / (1 + odds) ** (shape + b) / (shape * beta(shape, b))

    steps = [step(a + j) for j in range(last)]
    weights = [exp(j * log(mean) - mean - loggamma(j + 1)) for j in range(last)]
    lower, upper = f(x * a / (a + last), df1 + 2 * last, df2)[0], f(x, df1, df2)[1]
    below = above = mpf(0)
    for j in range(last):
        lower += steps[~j]
        below, above = below + weights[~j] * lower, above + weights[j] * upper
        upper += steps[j]
    return below, above


def over_scale(probability: Function, x: mpf, df: mpf, sharpness: mpf) -> mpf:
    """The mean of `probability(x s)` where `df s^2` is chi-square, on a lattice that all `x` share."""
    if df == inf:
        return probability(x)
    a, step = df / 2, 2 ** floor(log(0.4 / sqrt(2 * df + sharpness**2), 2))
    constant = log(2) + a * log(a) - loggamma(a)
    return lattice_sum(
        lambda u: exp(constant + df * (u - log(x)) - a * (exp(u) / x) ** 2) * probability(exp(u)),
        log(x),
        step,
    )


def noncentral_t(x: mpf, df: mpf, ncp: mpf) -> Tails:
    sign, sharpness = (1 if x > 0 else -1), abs(ncp) + 6
    lower = over_scale(lambda size: ncdf(sign * size - ncp), abs(x), df, sharpness)
    return lower, over_scale(lambda size: ncdf(ncp - sign * size), abs(x), df, sharpness)


@cache
def range_above(w: mpf, groups: mpf) -> mpf:
    def term(z: mpf) -> mpf:
        below = ncdf(z)
        return npdf(z) * below ** (groups - 1) * -expm1((groups - 1) * log1p(-ncdf(z - w) / below))

    return mpf(1) if w < 1e-14 else groups * lattice_sum(term, w / 2, mpf(1) / 8)


@cache
def range_below(w: mpf, groups: mpf) -> mpf:
    if w > 20:
        return mpf(1)
    return groups * lattice_sum(
        lambda z: npdf(z + w / 2) * (ncdf(w / 2 - abs(z)) - ncdf(-w / 2 - abs(z))) ** (groups - 1),
        mpf(0),
        min(mpf(1) / 8, 0.5 / sqrt(groups)),
    )


def studentized_range(x: mpf, groups: mpf, df: mpf) -> Tails:
    upper = over_scale(lambda w: range_above(w, groups), x, df, mpf(12))
    return (1 - upper if upper < 0.5 else over_scale(lambda w: range_below(w, groups), x, df, mpf(16))), upper


@cache
def any_beyond(x: mpf, control: mpf, sizes: tuple[mpf, ...]) -> mpf:
    """Given the control's mean `z`, the comparisons with it are independent."""

    def term(z: mpf) -> mpf:
        log_within = mpf(0)
        for size, times in Counter(sizes).items():
            shift, bound = z * sqrt(size / control), x * sqrt(1 + size / control)
            log_within += times * log1p(-min(1, ncdf(shift - bound) + ncdf(-shift - bound)))
        return npdf(z) * -expm1(log_within) * (1 if z == 0 else 2)

    step = min(mpf(1) / 6, sqrt(control / max(sizes)) / 3)
    return (
        mpf(1) if x < 1e-7 else lattice_sum(term, x * sqrt(max(sizes) / (control + max(sizes))), step, mpf(0))
    )


def dunnett(x: mpf, df: mpf, control: mpf, *sizes: mpf) -> Tails:
    upper = over_scale(lambda bound: any_beyond(bound, control, sizes), x, df, mpf(6))
    return 1 - upper, upper


PRECISE: dict[str, Callable[..., Tails]] = {
    "normal": lambda x, _mean: (ncdf(x), ncdf(-x)),
    "t": t,
    "chi_square": chi_square,
    "f": f,
    "beta": lambda x, a, b: beta_at_odds(x / (1 - x), a, b),
    "noncentral_t": noncentral_t,
    "noncentral_f": noncentral_f,
    "noncentral_chi_square": lambda x, df, ncp: noncentral_f(x / df, df, inf, ncp),
    "studentized_range": studentized_range,
    "dunnett": dunnett,
}


def main() -> None:
    points = subprocess.run(
        ["Rscript", HERE / "points.R"], check=True, stdout=subprocess.PIPE, text=True
    ).stdout
    rows = ["distribution,parameters,x,lower,upper,source"]
    for line in points.splitlines():
        name, parameters, x, *from_r = line.split(",")
        tails, source = [float(tail) for tail in from_r], "R"
        if name in PRECISE:
            precise = PRECISE[name](*(mpf(float(number)) for number in [x, *parameters.split()]))
            if min(precise) < 1e-300:
                continue
            if not all(abs(tail - exact) <= 1e-10 * exact for tail, exact in zip(tails, precise)):
                tails, source = [float(tail) for tail in precise], "mpmath"
        rows.append(f"{name},{parameters},{x},{tails[0]:.15g},{tails[1]:.15g},{source}")
    (HERE / "grid.csv").write_text("\n".join(rows) + "\n")


if __name__ == "__main__":
    main()
