# Lenth's pseudo standard error of the effects in these columns, pooled with any residual df.
lenth <- function(fit, X, columns, pooled_df) {
  scale <- sqrt(diag(solve(crossprod(X))))
  size <- abs(coef(fit) / scale)[columns]
  pse <- 1.5 * median(size[size < 2.5 * 1.5 * median(size)])
  df <- length(columns) / 3 + pooled_df
  sd <- sqrt((length(columns) / 3 * pse^2 + if (pooled_df > 0) deviance(fit) else 0) / df)
  error <- 2 * sd * min(scale[columns])
  margins <- error * qt(0.5 + confidence^(1 / c(1, length(columns))) / 2, df)
  shown <- c(columns, which(colnames(X) == "(curvature)"))
  table <- with_interval(setNames(coef(fit), colnames(X)), sd * scale, df)[shown, ]
  list(pse = error, margin = margins[1], simultaneous_margin = margins[2], coefficients = cbind(table, F = table$t^2, df_num = 1))
}
