# Labels take Helmert contrasts with a mean square of 1, so that two labels are -1 and 1.
labelled <- function(x, labels, contrast) {
  h <- contr.helmert(length(labels))[, contrast]
  unname(h / sqrt(mean(h^2)))[match(x, labels)]
}
with_interval <- function(estimate, se, df) {
  half <- qt(0.5 + confidence / 2, df) * se
  data.frame(estimate, se, df, t = estimate / se, p = 2 * pt(-abs(estimate / se), df), low = estimate - half, high = estimate + half)
}
# Each row of L, times the coefficients.
estimates <- function(fit, L) {
  if (inherits(fit, "lm")) {
    df <- if (df.residual(fit) > 0) df.residual(fit) else NA
    return(with_interval(drop(L %*% coef(fit)), sqrt(rowSums((L %*% vcov(fit)) * L)), df))
  }
  s <- lmerTest::contest(fit, L, joint = FALSE, ddf = "Kenward-Roger")
  with_interval(setNames(s$Estimate, rownames(L)), s$`Std. Error`, s$df)
}
# That they are all zero.
test <- function(fit, L) {
  if (inherits(fit, "lm")) car::linearHypothesis(fit, L) else lmerTest::contest(fit, L, ddf = "Kenward-Roger")
}
picks <- function(X, columns) structure(diag(ncol(X)), dimnames = list(colnames(X), NULL))[columns, , drop = FALSE]
