// A probe runs in 300 groups of 16 × 8 × 4 work-items. Each that finds all well sets its verdict to 1.

#define GROUP_SIZE (16 * 8 * 4)
#define PROBE(name) kernel void probe_##name(global ulong *scratch, global ulong *verdicts, ulong work_items)

#define IN_GROUP \
  (__nvvm_read_ptx_sreg_tid_x() + 16 * (__nvvm_read_ptx_sreg_tid_y() + 8 * __nvvm_read_ptx_sreg_tid_z()))
#define GROUP_START (__nvvm_read_ptx_sreg_ctaid_x() * GROUP_SIZE)

// Takes at least so many cycles, in a way that the compiler cannot remove.
#define DAWDLE(cycles) \
  for (uint since = __nvvm_read_ptx_sreg_clock(); __nvvm_read_ptx_sreg_clock() - since < (uint)(cycles);)
