// AMD's instructions on this processor, near enough for a function to take the branches that it would there.
#include <math.h>

#define DEFINE(R, name, symbol, parameters, value) \
  R name parameters __asm__("amdgcn." symbol);     \
  R name parameters { return value; }

#define FOR_TYPE(T, suffix)                                                                                    \
  DEFINE(T, rcp_##T, "rcp." suffix, (T x), 1 / x)                                                              \
  DEFINE(T, rsq_##T, "rsq." suffix, (T x), 1 / sqrt(x))                                                        \
  DEFINE(T, sqrt_##T, "sqrt." suffix, (T x), sqrt(x))                                                          \
  DEFINE(T, exp2_##T, "exp2." suffix, (T x), exp2(x))                                                          \
  DEFINE(T, log_##T, "log." suffix, (T x), log2(x))                                                            \
  DEFINE(T, sin_##T, "sin." suffix, (T x), sin(2 * M_PI * x))                                                  \
  DEFINE(T, cos_##T, "cos." suffix, (T x), cos(2 * M_PI * x))                                                  \
  DEFINE(T, fract_##T, "fract." suffix, (T x), x - floor(x))                                                   \
  DEFINE(T, median_##T, "fmed3." suffix, (T x, T y, T z), fmax(fmin(x, y), fmin(fmax(x, y), z)))               \
  DEFINE(T, fraction_##T, "frexp.mant." suffix, (T x), frexp(x, &(int){0}))                                    \
  DEFINE(int, exponent_##T, "frexp.exp.i32." suffix, (T x), x != 0 && isfinite(x) ? ilogb(x) + 1 : 0)

FOR_TYPE(float, "f32")
FOR_TYPE(double, "f64")
DEFINE(int, work_item, "workitem.id.x", (void), 0)
