// Warps are filled in the order of the first dimension, so the lane number is a witness that the builtin
// does not read. The verdict goes to the place that the three ids name: a wrong one leaves a gap.
PROBE(get_local_id) {
  ulong x = get_local_id(0), y = get_local_id(1), z = get_local_id(2);
  ulong place = x + 16 * (y + 8 * z);
  uint unknown = work_items > 0 ? 3 : 0;
  if (x < 16 && y < 8 && z < 4 && place % 32 == (ulong)__nvvm_read_ptx_sreg_laneid())
    verdicts[GROUP_START + place] = get_local_id(unknown) == 0 && get_local_id(~0u) == 0;
}
