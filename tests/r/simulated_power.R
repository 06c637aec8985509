# Power by simulation in R. crates/tools/tests/behaviour/simulation.rs holds these figures.

# A split-plot: six blocks, three varieties on whole plots, and two levels of nitrogen within each plot.
set.seed(1)
d <- expand.grid(nitrogen = gl(2, 1), variety = gl(3, 1), block = gl(6, 1))
d$plot <- interaction(d$variety, d$block)
means <- rbind(c(10, 10.5), c(11, 11.5), c(11.5, 13))
trials <- 2000
p <- replicate(trials, {
  d$y <- means[cbind(d$variety, d$nitrogen)] + rnorm(6, sd = 2)[d$block] + rnorm(18, sd = 1)[d$plot] + rnorm(36, sd = 0.8)
  anova(suppressMessages(lmerTest::lmer(y ~ variety * nitrogen + (1 | block) + (1 | plot), d)))[["Pr(>F)"]]
})
print(setNames(rowMeans(p < 0.05), c("variety", "nitrogen", "variety:nitrogen")))

set.seed(1)
log_rank <- replicate(4000, {
  arm <- gl(2, 40)
  time <- rexp(80, log(2) / c(10, 20)[arm])
  survival::survdiff(survival::Surv(pmin(time, 30), time <= 30) ~ arm)$chisq > qchisq(0.95, 1)
})
counts <- replicate(2000, {
  arm <- gl(2, 15)
  mu <- c(10, 15)[arm]
  y <- rnbinom(30, mu = mu, size = mu / 2)
  anova(glm(y ~ arm, family = quasipoisson), test = "F")[2, "Pr(>F)"] < 0.05
})
print(c(log_rank = mean(log_rank), counts = mean(counts)))
