# shellcheck shell=bash
# The JavaScript package, which is also the full worker that the site fetches on demand, and the
# list of its tools, which the page reads so that no schema weighs on the first worker.

# Takes wasm-pack's --release or --dev.
build_package() {
  wasm-pack build crates/wasm "$1" --target web --mode no-install --no-pack --out-dir "$PWD/pkg"
  # wasm-pack's ignore file would leave the package empty when npm packs it.
  rm -f pkg/.gitignore
  cp crates/wasm/js/* pkg/
  need_node
  node scripts/lib/list-tools.mjs
}
