// What all kernels of the verifier share. They use the compiler's or the driver's own means, never a builtin under test.
// The platform's header comes first, and defines these:
//   KERNEL                        what starts a kernel of up to 1,024 work-items in a group
//   ITEM(axis), ITEMS(axis)       the work-item's position in its group along x, y or z, and the group's size
//   GROUP_AT(axis), GROUPS(axis)  the group's position, and the number of groups
//   SYNC(), DEVICE_FENCE()        a barrier, and a fence for the whole device
//   DAWDLE(cycles), NAP()         take at least so many cycles, and let the other lanes of the wave run ahead
//   CACHED(address)               a global word, by way of the nearest cache
//   GENERIC_ADDRESS(pointer)      that of a local pointer, as a number
#pragma clang diagnostic ignored "-Wunused-variable"
#define GROUP_SIZE (ITEMS(x) * ITEMS(y) * ITEMS(z))
#define IN_GROUP (ITEM(x) + ITEMS(x) * (ITEM(y) + ITEMS(y) * ITEM(z)))
#define GROUP_INDEX (GROUP_AT(x) + GROUPS(x) * (GROUP_AT(y) + GROUPS(y) * GROUP_AT(z)))
#define GROUP_START (GROUP_INDEX * GROUP_SIZE)

// A probe runs in 300 groups of 16 × 8 × 4 work-items, each with a word of zeroed scratch memory. Each that finds all
// well sets its verdict to 1. A probe's text is used once for each overload, with these macros:
//   NAME, BUILTIN   the kernel's name, and the overload's
//   P0, P1, …       the types of the ARITY parameters
//   T, RESULT_BITS  the type that it works on, and the size of its result
//   IS_word         for each word of its name, and its address spaces: IS_local, IS_second_global
#define PROBE KERNEL NAME(global ulong *scratch, global ulong *verdicts, ulong work_items)
#define PROBE_GROUPS 300
#define PROBE_GROUP_SIZE 512
#define VERDICT verdicts[GROUP_START + IN_GROUP]

#define RAW(operation, ...) __atomic_##operation(__VA_ARGS__, __ATOMIC_RELAXED)
enum { RELAXED = 0, ACQUIRE = 2, RELEASE = 3, ACQ_REL = 4, SEQ_CST = 5, GROUP = 1, DEVICE = 2, SYSTEM = 3, WAVE = 4 };
