# shellcheck shell=bash
# Build the page and serve it at http://127.0.0.1:8321 (--debug builds sooner; --port N)

source scripts/lib/package.sh
release=true profile=--release
if [[ ${1:-} == --debug ]]; then
  release=false profile=--dev
  shift
fi
build_package "$profile"
exec trunk serve --release "$release" --dist target/served "$@"
