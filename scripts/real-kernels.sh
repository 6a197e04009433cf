#!/usr/bin/env bash
# Unpacks Debian's hashcat and darktable into $1, for their OpenCL kernels, and fetches NVIDIA's ptxas into $1/bin.
set -euo pipefail
folder=$(realpath -m "$1")
[ ! -e "$folder" ] || exit 0

mkdir -p "$(dirname "$folder")"
work=$(mktemp -d "$folder.XXXXXX")
trap 'rm -rf "$work"' EXIT
echo "fetching hashcat, darktable and ptxas"
(cd "$work" && apt-get download -qq hashcat-data darktable)
for package in "$work"/*.deb; do
  dpkg-deb -x "$package" "$work/unpacked"
done
# CUDA 13 no longer assembles for chips before sm_75.
python3 -m pip install --quiet --no-deps --target "$work/nvcc" nvidia-cuda-nvcc-cu12
install -D -t "$work/unpacked/bin" "$work"/nvcc/nvidia/cuda_nvcc/bin/ptxas
mv "$work/unpacked" "$folder"
