# shellcheck shell=bash
# Each `need_` function installs something only if it is missing.

cache=${XDG_CACHE_HOME:-$HOME/.cache}/yates
toolchain=$cache/toolchain
export PATH=$toolchain/bin:$PATH TRUNK_SKIP_VERSION_CHECK=true

has() { command -v "$1" >/dev/null; }

fail() {
  echo "$*" >&2
  exit 1
}

conda_install() {
  local prefix=$1 verb=create
  shift
  [[ -d $prefix/conda-meta ]] && verb=install
  micromamba "$verb" --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "$@"
}

# Takes Debian's names for the packages.
system_install() {
  has apt-get || fail "Install these, then run the command again: $*"
  local as_root=()
  ((EUID == 0)) || as_root=(sudo)
  echo "Installing $*"
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq --yes --no-install-recommends "$@"
}

has_wasm_target() {
  has rustc && [[ -d $(rustc --print target-libdir --target wasm32-unknown-unknown) ]]
}

need_toolchain() {
  if ! has_wasm_target; then
    if has micromamba; then
      echo "Installing Rust and its WebAssembly tools in $toolchain"
      conda_install "$toolchain" rust=1.96.0 rust-std-wasm32-unknown-unknown=1.96.0 \
        trunk=0.21.14 wasm-pack=0.14.0 binaryen=121
      hash -r
    elif has rustup; then
      rustup target add wasm32-unknown-unknown
      rustup component add clippy rustfmt
    else
      fail "Yates needs Rust. Install rustup or micromamba, then run the command again."
    fi
  fi
  need_tool trunk trunk 0.21.14
  need_tool wasm-pack wasm-pack 0.14.0
  need_wasm_opt
  local version
  version=$(sed -n 's/^wasm-bindgen = "=\(.*\)"/\1/p' Cargo.toml)
  if [[ $(wasm-bindgen --version 2>/dev/null) != "wasm-bindgen $version" ]]; then
    cargo_install wasm-bindgen-cli "$version" --no-default-features
  fi
  # Trunk runs Cargo offline.
  cargo fetch --quiet
}

# Takes a program, its package and a version.
need_tool() {
  has "$1" || cargo_install "$2" "$3"
}

# Unoptimised, these tools build several times sooner and are still quick enough.
cargo_install() {
  CARGO_PROFILE_RELEASE_OPT_LEVEL=0 CARGO_PROFILE_RELEASE_LTO=off \
    cargo install "$1" --version "$2" --locked --root "$toolchain" "${@:3}"
  hash -r
}

# Older versions, such as Debian's, cannot read what current Rust writes.
need_wasm_opt() {
  [[ $(wasm-opt --version 2>/dev/null) =~ version\ ([0-9]+) ]] && ((BASH_REMATCH[1] >= 121)) && return
  need_node
  npm install --global --prefix "$toolchain" binaryen@121.0.0
  hash -r
}

need_node() {
  has npm && return
  has micromamba || fail "Install Node.js 20.16 or later, then run the command again."
  conda_install "$toolchain" nodejs=22
}

# Sets CHROMIUM to the browser's path, unless it is set already.
need_browser() {
  if ! has chromedriver || ! { [[ -n ${CHROMIUM:-} ]] || has google-chrome || has chromium; }; then
    system_install chromium chromium-driver
  fi
  export CHROMIUM=${CHROMIUM:-$(command -v google-chrome || command -v chromium)}
}

# Sets FIREFOX likewise.
need_firefox() {
  [[ -n ${FIREFOX:-} ]] || has firefox-esr || has firefox || system_install firefox-esr
  export FIREFOX=${FIREFOX:-$(command -v firefox-esr || command -v firefox)}
}

need_browser_tests() {
  need_node
  need_browser
  if [[ ! tests/browser/node_modules/.package-lock.json -nt tests/browser/package-lock.json ]]; then
    npm ci --prefix tests/browser
  fi
}

# Takes a name and a requirements file, and leaves the environment in $cache under that name.
need_python() {
  python3 -c 'import ensurepip' 2>/dev/null || system_install python3-venv
  [[ -x $cache/$1/bin/pip ]] || python3 -m venv "$cache/$1"
  "$cache/$1/bin/pip" install --quiet --disable-pip-version-check --requirement "$2"
}

# Takes the names of R packages.
need_r() {
  local missing=() package
  for package in "$@"; do
    Rscript -e "find.package('$package')" &>/dev/null || missing+=("r-cran-${package,,}")
  done
  ((${#missing[@]} == 0)) || system_install r-base-core "${missing[@]}"
}
