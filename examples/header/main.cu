// lanesmith build --prefix ls_ --tier rounded -o lanesmith.h
// nvcc -I. main.cu && ./a.out

#include "lanesmith.h"
#include <stdio.h>

__global__ void tails(float *x) { x[threadIdx.x] = ls_erfcf(threadIdx.x / 32.0f); }

int main() {
  float *x;
  int same = 0;
  if (cudaMallocManaged(&x, 256 * sizeof *x) != cudaSuccess) return 1;
  tails<<<1, 256>>>(x);
  cudaDeviceSynchronize();
  for (int i = 0; i < 256; ++i) same += x[i] == ls_erfcf(i / 32.0f);
  printf("%d of 256 results are the same on the GPU and on the processor\n", same);
  return same != 256;
}
