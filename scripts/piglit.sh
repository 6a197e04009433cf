#!/usr/bin/env bash
# Puts piglit's OpenCL tester and its tests of builtins into $1. Installing the whole package would take 2 GB.
set -euo pipefail
folder=$1
[ ! -e "$folder" ] || exit 0

mkdir -p "$(dirname "$folder")"
work=$(mktemp -d "$folder.XXXXXX")
trap 'rm -rf "$work"' EXIT
echo "fetching piglit"
(cd "$work" && apt-get download -qq piglit)
mkdir "$work/piglit"
dpkg-deb --fsys-tarfile "$work"/piglit_*.deb |
  tar -x -C "$work/piglit" --strip-components=5 --wildcards '*/piglit/bin/cl-program-tester' \
    '*/piglit/lib/libpiglitutil*' '*/piglit/generated_tests/cl' '*/piglit/tests/cl/program/execute/builtin'
mv "$work/piglit" "$folder"
