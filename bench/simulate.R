# The peer of simulate_200. Prints its milliseconds and the power.
set.seed(1)
d <- data.frame(animal = gl(16, 6), arm = gl(2, 48))
trial <- function() {
  d$y <- as.numeric(d$arm) + rnorm(16)[d$animal] + rnorm(96)
  coef(summary(suppressMessages(lmerTest::lmer(y ~ arm + (1 | animal), d))))[2, 5]
}
# The first loads the package.
invisible(trial())
spent <- system.time(p <- replicate(200, trial()))
cat(1000 * (spent[["user.self"]] + spent[["sys.self"]]), mean(p < 0.05))
