# shellcheck shell=bash
# Optimise noisy test functions with Yates, doekit and random search, and compare how near each gets

need_python peers bench/requirements.txt
./dev build cli
# shellcheck disable=SC2154 # install.sh sets cache
"$cache/peers/bin/python" -B bench/regret.py target/release/yates target/regret "$@"
