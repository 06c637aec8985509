# shellcheck shell=bash
# Time Yates in WebAssembly beside the fastest native tools (or only the workloads named)

need_node
need_r lme4
need_python peers bench/requirements.txt
./dev build pkg
# shellcheck disable=SC2154 # install.sh sets cache
"$cache/peers/bin/python" -B bench/run.py target/bench "$@"
