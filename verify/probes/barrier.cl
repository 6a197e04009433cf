// Each work-item reads what one of another warp wrote. The warps write at very different times,
// so without the barrier the early ones read old values.
PROBE(barrier) {
  local volatile ulong shared[GROUP_SIZE];
  global volatile ulong *outside = scratch + GROUP_START;
  uint me = IN_GROUP, partner = GROUP_SIZE - 1 - me;
  bool fine = true;
  for (ulong round = 1; round <= 4; ++round) {
    DAWDLE(500 * (round % 2 ? me / 32 : partner / 32));
    shared[me] = outside[me] = round * GROUP_SIZE + me;
    barrier(3);
    fine &= shared[partner] == round * GROUP_SIZE + partner && outside[partner] == round * GROUP_SIZE + partner;
    barrier(0);
  }
  verdicts[GROUP_START + me] = fine;
}
