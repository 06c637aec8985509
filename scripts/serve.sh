# shellcheck shell=bash
# Build the page and serve it at http://127.0.0.1:8321 (--debug builds sooner; --port N)

release=true
if [[ ${1:-} == --debug ]]; then
  release=false
  shift
fi
exec trunk serve --release "$release" --dist target/served "$@"
