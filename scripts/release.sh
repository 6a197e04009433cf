#!/usr/bin/env bash
# Builds the files of a release into a folder, with their checksums.
set -euo pipefail
out=$(realpath -m "${1:?usage: scripts/release.sh FOLDER}")
cd "$(dirname "$0")/.."
lanesmith=$PWD/target/release/lanesmith
name=lanesmith-$("$lanesmith" --version | cut -d' ' -f2)
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT

# Makes an archive of the staged folder of this name, with the licences.
pack() {
  cp LICENSE-MIT LICENSE-APACHE "$stage/$1"
  tar --create --gzip --sort=name --owner=0 --group=0 --directory "$stage" --file "$stage/$1.tar.gz" "$1"
}

command=$name-$(uname -m)-linux
install -D --strip -t "$stage/$command" "$lanesmith"
cp README.md CHANGELOG.md "$stage/$command"
pack "$command"

"$lanesmith" --no-config libclc --out "$stage/$name-libclc"
pack "$name-libclc"

for tier in fast precise rounded; do
  mkdir -p "$stage/$name"-{libdevice,ocml,header}/$tier
  build=("$lanesmith" --no-config build --tier $tier)
  "${build[@]}" --abi libdevice --target nvptx -o "$stage/$name-libdevice/$tier/libdevice.bc"
  "${build[@]}" --abi ocml --target amdgcn -o "$stage/$name-ocml/$tier/ocml.bc"
  "${build[@]}" --prefix ls_ -o "$stage/$name-header/$tier/lanesmith.h"
done
for library in libdevice ocml header; do
  pack "$name-$library"
done

(cd "$stage" && sha256sum -- *.tar.gz >SHA256SUMS)
install -D -m 644 -t "$out" "$stage"/*.tar.gz "$stage/SHA256SUMS"
echo "The release is in $out."
