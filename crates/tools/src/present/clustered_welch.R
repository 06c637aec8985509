X <- model.matrix(fit)[, !is.na(coef(fit))]
M <- solve(crossprod(X), t(X))[, match(levels(cell), cell)]
counts <- unclass(table(unit, cell))
scores <- tapply(resid(fit), list(unit, cell), sum, default = 0) / sqrt(1 - prop.table(counts, 2)) # CR2
# Cells that share no unit, even through other cells, are independent sets.
varies <- which(tapply(resid(fit)^2, cell, sum) > 1e-20 * deviance(fit))
linked <- crossprod(counts[, varies, drop = FALSE]) > 0
for (step in 1:7) linked <- linked %*% linked > 0
sets <- split(varies, max.col(linked, "first"))
parts <- lapply(sets, function(j) tcrossprod(M[, j, drop = FALSE] %*% t(scores[, j, drop = FALSE])))
V <- Reduce(`+`, parts)
box <- function(K) { # the total variance of some contrasts, and Box's two df
  W <- lapply(parts, function(p) K %*% p %*% t(K))
  weight <- colSums(abs(K %*% M))
  df <- sapply(sets, function(j) min(Inf, colSums(counts > 0)[j][weight[j] > 1e-9 * max(weight)] - 1))
  total <- sum(diag(Reduce(`+`, W)))
  c(total, total^2 / sum(Reduce(`+`, W)^2), total^2 / sum(sapply(W, function(w) sum(w^2)) / df))
}
welch_df <- function(k, ...) box(rbind(k))[3]
