# shellcheck shell=bash
# Run the R code of every reference case in real R, and compare the numbers (or only the ids that start as given)

need_r lme4 lmerTest pbkrtest emmeans car sandwich mvtnorm MASS survival minpack.lm glmmTMB jsonlite readxl
cargo build --bin yates
python3 tests/r/check.py target/debug/yates "$@"
(($#)) || Rscript tests/r/power.R target/debug/yates
(($#)) || cargo test --workspace --tests -- --ignored
