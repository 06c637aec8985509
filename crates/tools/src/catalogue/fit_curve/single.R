names(fits) <- group_names[field(fits, "group")]
variance <- function(gradient, k) rowSums((gradient %*% k$covariance) * gradient)
lapply(fits, function(k) estimates(k$value, sqrt(variance(k$gradient, k)), k$df))
if (length(fits) > 1 && fits[[1]]$group == 1) do.call(rbind, lapply(fits[-1], function(b) {
  a <- fits[[1]]
  along <- function(k) k$gradient[potency, , drop = FALSE]
  shift <- b$value[[potency]] - a$value[[potency]]
  if (a$shares && b$shares) return(fold_shift(shift, sqrt(variance(along(b) - along(a), a)), a$df))
  v <- c(variance(along(a), a), variance(along(b), b))
  fold_shift(shift, sqrt(sum(v)), sum(v)^2 / sum(v^2 / c(a$df, b$df)))
}))
