# shellcheck shell=bash
# Build the site (dist/), the JavaScript package (pkg/) and target/release/yates, or those named: site, pkg, cli

(($#)) || set -- site pkg cli
for part in "$@"; do
  case $part in
    site) trunk build --release ;;
    pkg)
      wasm-pack build crates/wasm --target web --mode no-install --no-pack --out-dir "$PWD/pkg"
      # wasm-pack's ignore file would leave the package empty when npm packs it.
      rm -f pkg/.gitignore
      cp crates/wasm/js/* pkg/
      ;;
    cli) cargo build --release --bin yates ;;
    *) fail "There is no part '$part'. The parts are site, pkg and cli." ;;
  esac
done
