slopes <- lapply(by_group(fit_apart(curves)), function(v) c(log(abs(known(v, "hill")))))
slopes <- slopes[lengths(slopes) > 1]
wide <- in_common(slopes)
if (is.null(wide)) oneway.test(values ~ ind, stack(slopes)) else anova(lm(c(wide) ~ factor(row(wide)) + factor(col(wide))))[2:3, ]
