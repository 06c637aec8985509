#!/usr/bin/env bash
# Trunk runs this after each build. It writes the service worker, with the checksum of every file.
set -euo pipefail

source=$PWD/web/service-worker.js
cd "$TRUNK_STAGING_DIR"
# The package's types and manifest are for Node, not for the page.
rm -f full/*.ts full/package.json full/yates.js

checksum() { openssl dgst -sha256 -binary | openssl base64; }
files=$(find . -type f ! -name service-worker.js | cut -c3- | sort | while read -r path; do
  printf '  "%s": "sha256-%s",\n' "$path" "$(checksum <"$path")"
done)
printf 'const FILES = {\n%s\n};\nconst RELEASE = "%s";\n' "$files" "$(checksum <<<"$files")" |
  cat - "$source" >service-worker.js
