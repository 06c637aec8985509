# Runs each script of a JSON list, and writes the numbers in its visible values, or else its error.
# Rscript numbers.R SCRIPTS.json NUMBERS.json
# Names here start with a dot, so that no script overwrites them and ls() passes them by.
.files <- commandArgs(TRUE)

.numbers_in <- function(value) {
  if (is.numeric(value)) return(as.vector(unclass(value)))
  if (is.list(value)) unlist(lapply(unclass(value), .numbers_in), use.names = FALSE)
}

.run <- function(script) {
  before <- options()["contrasts"]
  on.exit(options(before))
  # Some of R's model functions look for their data in the global environment only.
  shown <- lapply(parse(text = script), function(line) withVisible(eval(line, globalenv())))
  numbers <- .numbers_in(lapply(Filter(function(x) x$visible, shown), `[[`, "value"))
  as.list(numbers[is.finite(numbers)])
}

local({
  found <- lapply(jsonlite::read_json(.files[1]), function(script) {
    on.exit(rm(list = ls(globalenv()), envir = globalenv()))
    tryCatch(suppressWarnings(suppressMessages(.run(script))), error = conditionMessage)
  })
  jsonlite::write_json(found, .files[2], auto_unbox = TRUE, digits = NA)
})
