# shellcheck shell=bash
# Build the site (dist/) with the JavaScript package (pkg/), and target/release/yates, or those named: site, pkg, cli

source scripts/lib/package.sh
(($#)) || set -- site cli
for part in "$@"; do
  case $part in
    site)
      build_package --release
      trunk build --release
      ;;
    pkg) build_package --release ;;
    cli) cargo build --release --bin yates ;;
    *) fail "There is no part '$part'. The parts are site, pkg and cli." ;;
  esac
done
