// A builtin of the project's own is declared as the standard ones are.
float4 __attribute__((overloadable)) softplus(float4 x);

kernel void activate(global float4 *values) {
  size_t at = get_global_id(0);
  values[at] = softplus(values[at]) * exp(-values[at]);
}
