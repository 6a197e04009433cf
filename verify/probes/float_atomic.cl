// Teams of work-items from many warps work on one object each. Objects of a narrow type share a word, and
// in global memory a team spans many groups. Each value is a whole number of units, so no sum is rounded.
#if IS_local
#define SPACE local
#define SCOPE GROUP
#else
#define SPACE global
#define SCOPE (DEVICE + GROUP_INDEX % 2)
#endif
#define CALL(operand) BUILTIN((P0)(ulong)object, (P1)(operand), (P2)(IN_GROUP / 32 % 2 * SEQ_CST), (P3)SCOPE)
#define SIGN ((BITS)1 << (8 * sizeof(T) - 1))
// So many of the least subnormal, or of 1. A program that flushes takes only the second.
#define UNITS(count) (is_tiny ? __builtin_astype((BITS)(count), T) : (T)(count))
#define COUNT(value) (is_tiny ? (uint)(__builtin_astype(value, BITS) & (SIGN - 1)) : (uint)((value) < 0 ? -(value) : (value)))

PROBE {
  local ulong shared[PROBE_GROUP_SIZE];
  shared[IN_GROUP] = 0;
  SYNC();
#if IS_local
  local ulong *memory = shared;
  uint me = IN_GROUP, teams = 4, members = PROBE_GROUP_SIZE / 4, team = me % teams, parity = GROUP_INDEX;
#else
  global ulong *memory = scratch;
  uint me = GROUP_START + IN_GROUP, teams = work_items / 512, members = 512, team = me / 8 % teams, parity = team / 2;
#endif
  SPACE T *object = (SPACE T *)memory + team;
  SPACE uint *tickets = (SPACE uint *)(memory + teams) + team * (members + 2), *steps = tickets + members + 1;
  T least = __builtin_astype((BITS)(1 + scratch[work_items - 1]), T);
  bool is_tiny = parity % 2 && __builtin_astype((T)(least + least), BITS) == 2, fine = true;

#if IS_min || IS_max
  // The object never moves back.
  for (uint round = 0; round < 3; ++round) {
    uint step = RAW(fetch_add, steps, 1) + 1;
#if IS_max
    T before = CALL(UNITS(step)), after = CALL(UNITS(0));
#else
    T before = CALL(-UNITS(step)), after = CALL(UNITS(0));
#endif
    fine &= COUNT(after) >= step && COUNT(after) >= COUNT(before) && COUNT(after) <= 3 * members;
  }
#else
  // Each call gives a ticket that no other gets.
  CALL(UNITS(0));
  T old = CALL(UNITS(1));
  uint ticket = COUNT(old);
  fine = ticket <= members && RAW(exchange_n, tickets + ticket % (members + 1), 1) == 0;
#endif
  VERDICT = fine;
}
#undef SPACE
#undef SCOPE
#undef CALL
#undef SIGN
#undef UNITS
#undef COUNT
