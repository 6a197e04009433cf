// What common.h asks for, under CUDA and under NVIDIA's OpenCL driver. That driver cuts a large grid into several.
#define SREG(name) ((uint)__nvvm_read_ptx_sreg_##name())
#define ENVREG(n) ({ uint word; __asm__("mov.u32 %0, %%envreg" #n ";" : "=r"(word)); word; })
#define FIRST_GROUP_x ENVREG(0)
#define FIRST_GROUP_y ENVREG(1)
#define FIRST_GROUP_z ENVREG(2)

#define KERNEL kernel void
#define ITEM(axis) SREG(tid_##axis)
#define ITEMS(axis) SREG(ntid_##axis)
#define GROUP_AT(axis) (SREG(ctaid_##axis) + (ENVREG(9) ? FIRST_GROUP_##axis : 0))
#define GROUPS(axis) SREG(nctaid_##axis)
#define SYNC() __syncthreads()
#define DEVICE_FENCE() __nvvm_membar_gl()
#define DAWDLE(cycles) for (uint since = SREG(clock); SREG(clock) - since < (uint)(cycles);)
// Before sm_70 there is no sleep, and the lanes of a warp do not run apart.
__attribute__((const)) int probe_reflect(const private char *) __asm__("llvm.nvvm.reflect");
#define NAP() for (uint since = SREG(clock); SREG(clock) - since < 4000;) \
  if (probe_reflect(__builtin_astype(&"__CUDA_ARCH"[0], const private char *)) >= 700) __asm__ volatile("nanosleep.u32 200;")
#define CACHED(address) ({ ulong word; __asm__ volatile("ld.global.ca.u64 %0, [%1];" : "=l"(word) : "l"(address)); word; })
#define GENERIC_ADDRESS(pointer) ({ ulong word; __asm__("cvta.shared.u64 %0, %1;" : "=l"(word) : "l"(pointer)); word; })
