# Prints the grid with R's tail probabilities. generate.py runs it and checks each against mpmath.
options(warn = -1)
dfs <- c(0.5, 1, 2.5, 7, 30, 400, 1e4, 1e6, 1e8)
tails <- c(1e-100, 1e-12, 1e-4, 0.025, 0.4)

emit <- function(name, parameters, x, lower, upper) {
  cat(sprintf("%s,%s,%.10g,%.17g,%.17g\n", name, paste(parameters, collapse = " "), x, lower, upper), sep = "")
}

# `p` and `q` are R's functions for the distribution. Its quantiles only place the points.
grid <- function(name, p, q, parameters, points = NULL, within = c(1e-290, 1e290)) {
  for (row in seq_len(nrow(parameters))) {
    given <- unname(as.list(parameters[row, , drop = FALSE]))
    at <- function(f, x, lower) do.call(f, c(list(x), given, lower.tail = lower))
    x <- if (is.null(points)) c(at(q, tails, TRUE), at(q, tails, FALSE)) else do.call(points, given)
    x <- unique(as.numeric(sprintf("%.10g", x[is.finite(x)])))
    x <- x[abs(x) > within[1] & abs(x) < within[2]]
    emit(name, unlist(given), x, at(p, x, TRUE), at(p, x, FALSE))
  }
}

grid("normal", pnorm, qnorm, data.frame(mean = 0), function(mean) c(-37, -20, -8, -2, -0.12, 1e-4, 0.5, 3, 12))
grid("t", pt, qt, data.frame(c(dfs, Inf)))
grid("chi_square", pchisq, qchisq, data.frame(dfs))
grid("f", pf, qf, expand.grid(c(0.5, 1, 3, 40, 1e8), c(0.5, 4, 25, 1e4, 1e8, Inf)), function(df1, df2) {
  spread <- sqrt(2 / df1 + 2 / df2)
  exp(spread * c(-30, -7, -2, -0.2, 0.7, 2.5, 7, 30) / ifelse(df2 > 1e3 & df1 < 50, c(1, 1, 1, 1, 1, 2, 3, 9), 1))
})
grid("beta", pbeta, qbeta, data.frame(c(0.25, 0.5, 1, 2, 30, 3, 5e7, 800), c(0.25, 9, 1, 5, 0.5, 5e7, 5e7, 120)),
     within = c(1e-290, 1 - 1e-9))
grid("noncentral_t", pt, qt, expand.grid(c(0.5, 3, 18, 400, 1e8, Inf), c(-2, 0.5, 6, 45)), function(df, ncp) {
  c(-3, ncp + c(-6.5, -1, 0.3, 2.4, 9) * sqrt(1 + ncp^2 / (2 * max(df, 30))), 25 * abs(ncp))
})
noncentral_points <- function(df1, df2, ncp) {
  (1 + ncp / df1) * exp(c(-9, -2, 0.1, 1.5, 4) * sqrt(3 / (df1 + ncp) + 2 / df2))
}
grid("noncentral_f", pf, qf, expand.grid(c(0.5, 4), c(0.5, 12, 1e4), c(0.3, 15, 400)), noncentral_points)
grid("noncentral_f", pf, qf, data.frame(3, c(30, 1e8), c(1e4, 8)), noncentral_points)
grid("noncentral_chi_square", pchisq, qchisq, expand.grid(c(0.5, 6, 1e3), c(0.3, 15, 1e4)),
     function(df, ncp) noncentral_points(df, Inf, ncp) * df)
grid("studentized_range", ptukey, qtukey, expand.grid(c(2, 3, 10, 100), c(0.5, 2, 12, 400, 1e8, Inf)),
     function(groups, df) c(0.3, 2, 4, 6.5, 12, 40))

# Dunnett's: a control, then the size of each other group.
for (sizes in list(c(5, 5, 5), c(8, 3, 5, 12), c(2, 200, 200, 200), c(6, rep(6, 20)))) {
  for (df in c(0.5, 9, 1e8, Inf)) emit("dunnett", c(df, sizes), c(0.8, 2.5, 5, 20), NaN, NaN)
}

# Correlations of no special form, sampled by mvtnorm until they are good to 2e-6.
set.seed(1)
general <- list(
  toeplitz((-0.6)^(0:3)),
  toeplitz(c(1, 0.9, 0.7, 0.5)),
  toeplitz(c(1, 0.5, 0.49, 0.52)),
  cov2cor(crossprod(matrix(sin((1:35)^2), 7)))
)
for (correlation in general) {
  correlation <- round(correlation, 4)
  ones <- rep(1, nrow(correlation))
  for (df in c(6, Inf)) for (x in c(1, 2.4, 3.5)) {
    lower <- mvtnorm::pmvt(-x * ones, x * ones, df = df, corr = correlation, abseps = 2e-6, maxpts = 1e9)
    stopifnot(attr(lower, "error") <= 2e-6)
    emit("max_t", c(df, correlation), x, lower, 1 - lower)
  }
}
