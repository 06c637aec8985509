name: Cache
description: Keeps the tools that ./dev installs, and compiled dependencies

runs:
  using: composite
  steps:
    - uses: actions/cache@v4
      with:
        path: |
          ~/.cache/yates
          ~/.cargo/registry
          target
        key: ${{ github.job }}-${{ hashFiles('Cargo.lock', 'scripts/lib/install.sh') }}
        restore-keys: ${{ github.job }}-
