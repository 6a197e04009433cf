// lanesmith build --prefix ls_ --tier rounded -o lanesmith.h
// cc -O2 -I. main.c && ./a.out

#include "lanesmith.h"
#include <stdio.h>

int main(void) {
  printf("%a %.12f\n", ls_erfcf(3.0f), ls_normcdfinv(0.975));
  return 0;
}
