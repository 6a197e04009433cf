// Each work-item reads what another one wrote. They write at very different times, so without the barrier the early
// ones read old values.
#if IS_wait
#define WAIT(flags, scope) { event_t event = 0; BUILTIN(1, (P1)&event); }
#elif ARITY == 2
#define WAIT(flags, scope) BUILTIN((P0)(flags), (P1)(scope))
#elif ARITY == 1
#define WAIT(flags, scope) BUILTIN((P0)(flags))
#else
#define WAIT(flags, scope) BUILTIN()
#endif

PROBE {
  local ulong shared[PROBE_GROUP_SIZE];
  global ulong *outside = scratch + GROUP_START;
  uint me = IN_GROUP;
  bool fine = true;
  for (ulong round = 1; round <= 4; ++round) {
#if IS_sub
    // Sleeping lets the other lanes of a warp run ahead.
    uint partner = me ^ 31, scope = round;
    if ((me + round) % 2) NAP();
#else
    uint partner = PROBE_GROUP_SIZE - 1 - me, scope = GROUP + round % 3;
    DAWDLE(500 * (round % 2 ? me / 32 : partner / 32));
#endif
    shared[me] = outside[me] = round * PROBE_GROUP_SIZE + me;
    WAIT(3, scope);
    fine &= shared[partner] == round * PROBE_GROUP_SIZE + partner && outside[partner] == shared[partner];
    WAIT(3, scope);
  }
  VERDICT = fine;
}
#undef WAIT
