# Prints strata.json. Each design's strata are listed in any order, each as its sources' df.
crossed <- function(...) expand.grid(lapply(list(...), function(n) factor(seq_len(n))))
latin <- function(d, a, b, n) factor((as.integer(d[[a]]) + as.integer(d[[b]])) %% n)

strata <- function(d, model) {
  d$y <- rnorm(nrow(d))
  fit <- suppressWarnings(summary(aov(model, d)))
  tables <- if (inherits(fit, "summary.aovlist")) lapply(fit, `[[`, 1) else list(fit[[1]])
  one <- function(table) sprintf("{%s}", paste0('"', trimws(rownames(table)), '": ', table$Df, collapse = ", "))
  sprintf("[%s]", paste(vapply(tables, one, ""), collapse = ", "))
}

square <- crossed(row = 5, column = 5)
square$A <- latin(square, "row", "column", 5)
crossover <- crossed(subject = 12, period = 3)
crossover$A <- latin(crossover, "subject", "period", 3)
nested <- crossed(cell = 5, mouse = 3, cage = 4, A = 2)
repeated <- crossed(B = 4, mouse = 6, A = 3)

designs <- c(
  completely_randomised = strata(crossed(plot = 5, A = 4), y ~ A),
  factorial = strata(crossed(plot = 3, A = 2, B = 3, C = 2), y ~ A * B * C),
  complete_blocks = strata(crossed(block = 4, A = 6), y ~ A + Error(block)),
  replicated_blocks = strata(crossed(plot = 2, block = 4, A = 3), y ~ A + Error(block)),
  latin_square = strata(square, y ~ A + Error(row + column)),
  split_plot = strata(crossed(block = 6, A = 3, B = 4), y ~ A * B + Error(block / A)),
  split_split_plot = strata(crossed(block = 3, A = 2, B = 3, C = 4), y ~ A * B * C + Error(block / A / B)),
  strip_plot = strata(crossed(block = 4, A = 3, B = 4), y ~ A * B + Error(block / (A + B))),
  nested = strata(nested, y ~ A + Error(interaction(A, cage) / mouse)),
  repeated_measures = strata(repeated, y ~ A * B + Error(interaction(A, mouse))),
  crossover = strata(crossover, y ~ A + Error(subject + period)),
  wells_in_donors = strata(crossed(well = 3, donor = 5, A = 4), y ~ A + Error(donor / A))
)
cat("{\n", paste0('"', names(designs), '": ', designs, collapse = ",\n"), "\n}\n", sep = "")
