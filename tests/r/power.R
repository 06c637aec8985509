# Puts random questions to power_analysis, extremes included, and checks each answer with R's own power.
# Rscript power.R YATES [QUESTIONS] [SEED]
given <- commandArgs(TRUE)
count <- if (length(given) > 1) as.integer(given[2]) else 600
set.seed(if (length(given) > 2) as.integer(given[3]) else 1)
pick <- function(...) sample(list(...), 1)[[1]]
between <- function(low, high) signif(exp(runif(1, log(low), log(high))), 4)

question <- function() {
  test <- pick("t_one_sample", "t_paired", "t_two_sample", "nested", "anova", "two_proportions", "correlation",
               "chi_square", "log_rank", "equivalence")
  q <- list(test = test, alpha = pick(0.05, 0.05, 0.2, 0.001, 1e-8), power = pick(0.5, 0.8, 0.9, 0.999),
            n_per_group = pick(2, 3, round(between(4, 50)), round(between(4, 1e6))))
  if (!test %in% c("anova", "chi_square", "equivalence")) q$alternative <- pick("two_sided", "two_sided", "greater", "less")
  if (test %in% c("t_two_sample", "nested", "two_proportions", "log_rank", "equivalence")) q$ratio <- pick(1, 1, 0.1, 1.5, 10)
  d <- pick(between(0.2, 3), between(0.001, 100)) * pick(1, -1)
  more <- switch(test,
    nested = list(difference = d, sd_unit = between(0.1, 3), sd_replicate = between(0.1, 3), n_replicates = pick(1, 3, 50)),
    anova = list(effect_size = abs(d), n_groups = pick(2, 3, 8, 200)),
    two_proportions = list(p2 = pick(runif(1), between(1e-5, 1)), p1 = pick(runif(1), between(1e-5, 1))),
    correlation = list(effect_size = 0.999 * tanh(d)),
    chi_square = list(effect_size = abs(d), df = pick(1, 4, 300)),
    log_rank = list(hazard_ratio = exp(d / 3), event_probability = pick(1, runif(1))),
    equivalence = list(difference = d * runif(1, 0, 1.1), equivalence_margin = abs(d), sd = between(0.5, 2)),
    list(effect_size = d))
  q <- c(q, more)
  q[[pick("power", "n_per_group", names(more)[1])]] <- NULL
  q
}

# The mean of f(Z) from `low` to `high`, in pieces that end at the `steep` places.
over_z <- function(f, low = -9, high = 9, steep = NULL) {
  ends <- sort(unique(pmin(pmin(9, high), pmax(max(-9, low), c(-9:9, steep)))))
  piece <- function(a, b) integrate(function(z) dnorm(z) * f(z), a, b, rel.tol = 1e-10, stop.on.error = FALSE)$value
  if (length(ends) < 2) 0 else sum(mapply(piece, head(ends, -1), ends[-1]))
}
# pt is only approximate for a large noncentrality or df. Given Z, the tail is chi-square's.
t_tail <- function(x, df, ncp) {
  if (abs(ncp) < 30 && df < 1e4) return(pt(x, df, ncp, lower.tail = FALSE))
  over_z(function(z) pchisq(df * ((z + ncp) / x)^2, df), -ncp, steep = x * (1 + c(-8, 0, 8) / sqrt(2 * df)) - ncp)
}

power_in_r <- function(q, r, n, n2) {
  a <- q$alpha
  sided <- function(f) switch(q$alternative, two_sided = f(a / 2, 1) + f(a / 2, -1), greater = f(a, 1), less = f(a, -1))
  t_test <- function(df, ncp) sided(function(a, s) t_tail(-qt(a, df), df, s * ncp))
  d <- r$effect_size
  switch(q$test,
    t_one_sample = , t_paired = t_test(n - 1, d * sqrt(n)),
    t_two_sample = t_test(n + n2 - 2, d / sqrt(1 / n + 1 / n2)),
    nested = t_test(n + n2 - 2, r$difference / sqrt((q$sd_unit^2 + q$sd_replicate^2 / q$n_replicates) * (1 / n + 1 / n2))),
    anova = {
      k <- q$n_groups
      df <- k * (n - 1)
      critical <- exp(uniroot(function(x) pf(exp(x), k - 1, df, lower.tail = FALSE) - a, c(-5, 40), tol = 1e-13)$root)
      # The noncentral pf fails for a huge noncentrality, so this sums central ones.
      j <- qpois(1e-13, k * n * d^2 / 2):qpois(1e-13, k * n * d^2 / 2, lower.tail = FALSE)
      sum(dpois(j, k * n * d^2 / 2) * pf(critical * (k - 1) / (k - 1 + 2 * j), k - 1 + 2 * j, df, lower.tail = FALSE))
    },
    chi_square = pchisq(qchisq(a, q$df, lower.tail = FALSE), q$df, n * d^2, lower.tail = FALSE),
    two_proportions = if (n == n2 && q$alternative == "two_sided") power.prop.test(n, q$p1, r$p2, a, strict = TRUE)$power else {
      p <- (n * q$p1 + n2 * r$p2) / (n + n2)
      se <- sqrt(q$p1 * (1 - q$p1) / n + r$p2 * (1 - r$p2) / n2)
      sided(function(a, s) pnorm(-qnorm(a, sd = sqrt(p * (1 - p) * (1 / n + 1 / n2))), s * (r$p2 - q$p1), se, FALSE))
    },
    log_rank = sided(function(a, s) pnorm(-qnorm(a), s * log(r$hazard_ratio) * sqrt(q$event_probability * n * n2 / (n + n2)), 1, FALSE)),
    # Given the x values, the statistic is noncentral t.
    correlation = sided(function(a, s) over_z(Vectorize(function(z) {
      t_tail(-qt(a, n - 2), n - 2, s * d * sqrt(qchisq(pnorm(z), n - 1) / (1 - d^2)))
    }), -7, 7)),
    equivalence = {
      df <- n + n2 - 2
      se <- q$sd * sqrt(1 / n + 1 / n2)
      m <- q$equivalence_margin / se
      e <- r$difference / se
      room <- m + qt(a, df) * (1 + c(-8, 0, 8) / sqrt(2 * df))
      over_z(function(z) pchisq(df * ((m - abs(z + e)) / qt(a, df))^2, df), -m - e, m - e, c(0, room, -room) - e)
    })
}

questions <- replicate(count, question(), simplify = FALSE)
calls <- jsonlite::toJSON(lapply(questions, function(q) list(tool = "power_analysis", arguments = q)), auto_unbox = TRUE, digits = NA)
results <- jsonlite::parse_json(paste(suppressWarnings(system2(given[1], "run", stdout = TRUE, input = calls)), collapse = "\n"))
is_refused <- sapply(results, function(r) !is.null(r$error))
gaps <- suppressWarnings(mapply(function(q, r) {
  gap <- abs(power_in_r(q, r, as.numeric(r$n_per_group), as.numeric(r$n_second_group)) - r$power)
  if (!is.null(r$n_exact)) gap <- max(gap, abs(power_in_r(q, r, r$n_exact, r$n_exact * c(q$ratio, 1)[1]) - q$power))
  if (gap > 1e-6) cat(jsonlite::toJSON(q, auto_unbox = TRUE, digits = NA), "is off by", gap, "\n")
  gap
}, questions[!is_refused], results[!is_refused]))
print(as.matrix(table(sapply(results[is_refused], function(r) r$remediation$diagnosis))))
cat(length(gaps), "answers. The largest gap in power is", max(gaps), "\n")
quit(status = as.integer(max(gaps) > 1e-6))
