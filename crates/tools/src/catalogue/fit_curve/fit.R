jacobian <- function(f, q) {
  do.call(cbind, lapply(seq_along(q), function(i) {
    step <- replace(0 * q, i, 1e-6)
    (f(q + step) - f(q - step)) / 2e-6
  }))
}
# Least squares for some curves at once, with one steepness if `shared`. The unknowns q are changes
# from the starting values, each in a unit that suits its term.
fit_together <- function(curves, shared) {
  own <- lapply(curves, function(k) setdiff(k$free, if (shared) "hill"))
  owner <- rep(seq_along(curves), lengths(own))
  rows <- lapply(curves, function(k) which(rep_len(group == k$group & repeated == k$replicate, length(y))))
  steepness <- if (shared) median(sapply(curves, function(k) abs(k$start[["hill"]])))
  parameters <- function(q, i) {
    p <- curves[[i]]$start
    free <- own[[i]]
    change <- q[which(owner == i)]
    p[free] <- ifelse(free %in% c(logged, "hill"), p[free] * exp(change), p[free] + change * sd(y))
    if (shared) p["hill"] <- sign(p["hill"]) * steepness * exp(q[length(q)])
    p
  }
  misses <- function(q) unlist(lapply(seq_along(curves), function(i) y[rows[[i]]] - height(x[rows[[i]]], parameters(q, i))))
  control <- minpack.lm::nls.lm.control(ftol = 1e-15, ptol = 1e-15, maxiter = 1000, maxfev = 1e5)
  q <- numeric(length(owner) + shared)
  if (length(q)) q <- minpack.lm::nls.lm(q, fn = misses, jac = function(q) jacobian(misses, q), control = control)$par
  squares <- sum(misses(q)^2)
  df <- length(unlist(rows)) - length(curves) * n_free + shared * (length(curves) - 1)
  unknown <- function(error) matrix(NA, length(q), length(q))
  covariance <- tryCatch(chol2inv(chol(crossprod(jacobian(misses, q)))) * squares / df, error = unknown)
  lapply(seq_along(curves), function(i) {
    working <- function(q) {
      p <- reported(parameters(q, i))
      p[curves[[i]]$undetermined] <- NA
      p[logged] <- log(p[logged])
      p
    }
    gradient <- if (length(q)) jacobian(working, q) else matrix(0, length(working(q)), 0)
    c(curves[[i]], list(value = working(q), gradient = gradient, covariance = covariance, df = df, squares = squares / length(curves)))
  })
}
fit_apart <- function(curves) lapply(curves, function(k) fit_together(list(k), FALSE)[[1]])
field <- function(items, name) sapply(items, `[[`, name)
fits <- curves
shares <- field(curves, "shares")
fits[!shares] <- fit_apart(curves[!shares])
for (set in split(which(shares), field(curves, "replicate")[shares])) fits[set] <- fit_together(curves[set], TRUE)
c(residual_sum_of_squares = sum(field(fits, "squares")))
# From the working scale back to the terms' own.
estimates <- function(value, se, df, is_logged = names(value) %in% logged) {
  own <- function(v) ifelse(is_logged, exp(v), v)
  half <- qt(0.5 + confidence / 2, df) * se
  data.frame(estimate = own(value), std_error = se * ifelse(is_logged, exp(value), 1), df = df,
             ci_low = own(value - half), ci_high = own(value + half), row.names = names(value))
}
fold_shift <- function(value, se, df) {
  cbind(estimates(value, se, df, TRUE)[-2], statistic = value / se, p_value = 2 * pt(-abs(value / se), df))
}
