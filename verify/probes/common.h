// What all kernels of the verifier share. They use the compiler's own intrinsics, never a builtin under test.
#pragma clang diagnostic ignored "-Wunused-variable"
#define SREG(name) ((uint)__nvvm_read_ptx_sreg_##name())
#define GROUP_SIZE (SREG(ntid_x) * SREG(ntid_y) * SREG(ntid_z))
#define IN_GROUP (SREG(tid_x) + SREG(ntid_x) * (SREG(tid_y) + SREG(ntid_y) * SREG(tid_z)))
#define GROUP_INDEX (SREG(ctaid_x) + SREG(nctaid_x) * (SREG(ctaid_y) + SREG(nctaid_y) * SREG(ctaid_z)))
#define GROUP_START (GROUP_INDEX * GROUP_SIZE)

// A probe runs in 300 groups of 16 × 8 × 4 work-items, each with a word of zeroed scratch memory. Each that finds all
// well sets its verdict to 1. A probe's text is used once for each overload, with these macros:
//   NAME, BUILTIN   the kernel's name, and the overload's
//   P0, P1, …       the types of the ARITY parameters
//   T, RESULT_BITS  the type that it works on, and the size of its result
//   IS_word         for each word of its name, and its address spaces: IS_local, IS_second_global
#define PROBE kernel void NAME(global ulong *scratch, global ulong *verdicts, ulong work_items)
#define PROBE_GROUPS 300
#define PROBE_GROUP_SIZE 512
#define VERDICT verdicts[GROUP_START + IN_GROUP]

// Takes at least so many cycles, in a way that the compiler cannot remove.
#define DAWDLE(cycles) for (uint since = SREG(clock); SREG(clock) - since < (uint)(cycles);)

#define RAW(operation, ...) __atomic_##operation(__VA_ARGS__, __ATOMIC_RELAXED)
enum { RELAXED = 0, ACQUIRE = 2, RELEASE = 3, ACQ_REL = 4, SEQ_CST = 5, GROUP = 1, DEVICE = 2, SYSTEM = 3, WAVE = 4 };
