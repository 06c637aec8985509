fisher.test(counts, conf.level = confidence)
# fisher.test finds the odds ratio and its limits to about three digits. This finds the rest.
seen <- counts[1, 1]
possible <- (seen - min(diag(counts))):(seen + min(counts[1, 2], counts[2, 1]))
null <- dhyper(possible, sum(counts[, 1]), sum(counts[, 2]), sum(counts[1, ]), log = TRUE)
ratio_at <- function(values, target) {
  excess <- function(log_ratio) {
    weight <- null + log_ratio * possible
    weighted.mean(values, exp(weight - max(weight))) - target
  }
  exp(uniroot(excess, c(-50, 50), tol = 1e-13)$root)
}
outside <- (1 - confidence) / 2
c(estimate = if (seen == min(possible)) 0 else if (seen == max(possible)) Inf else ratio_at(possible, seen),
  ci_low = if (seen == min(possible)) 0 else ratio_at(possible >= seen, outside),
  ci_high = if (seen == max(possible)) Inf else ratio_at(possible <= seen, outside))
