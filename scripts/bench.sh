# shellcheck shell=bash
# Time Yates in WebAssembly beside the fastest native tools, and then the page (or only the workloads named)

need_browser_tests
need_r lme4
need_python peers bench/requirements.txt
./dev build site
# shellcheck disable=SC2154 # install.sh sets cache
"$cache/peers/bin/python" -B bench/run.py target/bench "$@"
(($#)) || npm run --prefix tests/browser bench
