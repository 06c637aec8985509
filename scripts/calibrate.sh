# shellcheck shell=bash
# Simulate null studies, and check how often the tests reject and the intervals cover

cargo run --release -p yates-tools --example calibrate -- "$@"
