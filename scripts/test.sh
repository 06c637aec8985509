# shellcheck shell=bash
# Run every check, or the stages named: lint, native, wasm, browser

test_lint() {
  cargo fmt --all --check
  cargo clippy --workspace --all-targets --locked -- --deny warnings
  cargo clippy --target wasm32-unknown-unknown --all-targets \
    -p yates-web -p yates-wasm -p yates-tools -p yates-stats -- --deny warnings
  cargo clippy --target wasm32-unknown-unknown -p yates-wasm --no-default-features -- --deny warnings
  need_browser_tests
  npm run --prefix tests/browser lint
  lint_scripts
}

# shellcheck disable=SC2154 # install.sh sets cache
lint_scripts() {
  has shellcheck || system_install shellcheck
  shellcheck --external-sources dev .ci/run scripts/*.sh scripts/lib/*.sh
  need_python linters scripts/lib/linters.txt
  "$cache/linters/bin/ruff" check --no-cache bench tests
  "$cache/linters/bin/ruff" format --no-cache --line-length 110 --check bench tests
  "$cache/linters/bin/mypy" --cache-dir target/mypy --ignore-missing-imports --disallow-untyped-defs bench
}

test_native() {
  cargo test --workspace
}

test_wasm() {
  need_browser
  for crate in stats tools wasm; do
    # The runner allows 20 seconds by default, for all of a file's tests together.
    WASM_BINDGEN_TEST_TIMEOUT=600 WASM_BINDGEN_TEST_WEBDRIVER_JSON=$PWD/scripts/lib/webdriver.json \
      wasm-pack test --headless --chrome --mode no-install "crates/$crate"
  done
}

test_browser() {
  need_browser_tests
  need_firefox
  ./dev build site
  cargo build --bin yates
  npm run --prefix tests/browser typecheck
  npm run --prefix tests/browser test
}

(($#)) || set -- lint native wasm browser
for stage in "$@"; do
  has "test_$stage" || fail "There is no stage '$stage'. The stages are lint, native, wasm and browser."
  echo "== $stage"
  "test_$stage"
done
