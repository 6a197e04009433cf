// Time passes between two reads, so they must not be merged. A time that another multiprocessor has
// published lies in the past, which would not hold of a counter that each has for itself.
PROBE(clock_read_device) {
  global volatile ulong *published = scratch;
  ulong before = clock_read_device();
  if (IN_GROUP == 0)
    published[__nvvm_read_ptx_sreg_ctaid_x()] = before;
  DAWDLE(200000);
  ulong elsewhere = published[IN_GROUP % 300];
  DAWDLE(20000);
  ulong after = clock_read_device();
  verdicts[GROUP_START + IN_GROUP] = before < after && elsewhere <= after && (elsewhere == 0 || after - elsewhere < 10000000000);
}
