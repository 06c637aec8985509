# For each group, a row for each replicate. A term counts only if most replicates have it.
by_group <- function(fits) lapply(split(fits, field(fits, "group")), function(ks) {
  v <- do.call(rbind, lapply(ks, `[[`, "value"))
  rownames(v) <- field(ks, "replicate")
  v[, colMeans(is.finite(v)) <= 0.5] <- NA
  v
})
values <- by_group(fits)
names(values) <- group_names[as.integer(names(values))]
lapply(values, function(v) {
  n <- colSums(is.finite(v))
  estimates(colMeans(v, na.rm = TRUE), apply(v, 2, sd, na.rm = TRUE) / sqrt(n), ifelse(n > 1, n - 1, NA))
})
known <- function(v, term) na.omit(setNames(v[, term], rownames(v)))
in_common <- function(groups) {
  common <- Reduce(intersect, lapply(groups, names))
  if (length(common) >= max(2, min(lengths(groups)) / 2)) sapply(groups, `[`, common)
}
if (length(values) > 1 && fits[[1]]$group == 1) do.call(rbind, lapply(values[-1], function(v) {
  pair <- lapply(list(values[[1]], v), known, potency)
  if (min(lengths(pair)) < 2) return(NULL)
  wide <- in_common(pair)
  test <- if (is.null(wide)) t.test(pair[[2]], pair[[1]]) else t.test(wide[, 2] - wide[, 1])
  fold_shift(mean(test$conf.int), test$stderr, test$parameter[[1]])
}))
