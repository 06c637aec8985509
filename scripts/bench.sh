# shellcheck shell=bash
# Time Yates in WebAssembly beside the fastest native tools (or only the workloads named)

need_node
need_r lme4
peers=$cache/peers
[[ -x $peers/bin/pip ]] || python3 -m venv "$peers"
"$peers/bin/pip" install --quiet --requirement bench/requirements.txt
./dev build pkg
"$peers/bin/python" -B bench/run.py target/bench "$@"
