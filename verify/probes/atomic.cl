// Work-items of many warps, and in global memory of many groups, work on one object. If a call is not a single step,
// it undoes another's work, or two of them see the same value.
#if IS_local
#define SPACE local
#define SCOPE GROUP
#else
#define SPACE global
#define SCOPE (DEVICE + GROUP_INDEX % 2)
#endif
#define OBJECT (P0)(ulong)object
#if ARITY == 4
#define CALL(operand) BUILTIN(OBJECT, (P1)(T)(operand), (P2)(IN_GROUP / 32 % 2 * SEQ_CST), (P3)SCOPE)
#else
#define CALL(operand) BUILTIN(OBJECT, (P1)(operand))
#endif

PROBE {
  local ulong shared[PROBE_GROUP_SIZE];
  shared[IN_GROUP] = 0;
  SYNC();
#if IS_local
  local ulong *memory = shared;
  uint me = IN_GROUP, all = PROBE_GROUP_SIZE;
#else
  global ulong *memory = scratch;
  uint me = GROUP_START + IN_GROUP, all = work_items;
#endif
  bool fine = true;

#if IS_and || IS_or || IS_xor
  // Each owns a bit of an object, and finds it as it left it.
  SPACE T *object = (SPACE T *)(memory + me % (all / 32));
  T mine = (T)1 << me / (all / 32);
  for (uint round = 0; round < 16; ++round) {
#if IS_and
    fine &= !(RAW(fetch_or, object, mine) & mine) && CALL(~mine) & mine;
#else
    fine &= !(CALL(mine) & mine) && RAW(fetch_and, object, ~mine) & mine;
#endif
  }
#elif IS_min || IS_max
  // The object never moves back.
  SPACE T *object = (SPACE T *)memory;
  for (uint round = 0; round < 4; ++round) {
    T step = RAW(fetch_add, (SPACE uint *)(memory + 16), 1) + 1;
#if IS_max
    CALL(step);
    fine &= RAW(load_n, object) >= step;
#else
    if (round == 0) {
      T zero = 0;
      __atomic_compare_exchange_n(object, &zero, 1 << 30, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED);
    }
    CALL((1 << 30) - step);
    fine &= RAW(load_n, object) <= (1 << 30) - step;
#endif
  }
#else
  // Each call gives a ticket that no other gets.
  SPACE T *object = (SPACE T *)memory;
  ulong ticket;
#if IS_inc
  ticket = BUILTIN(OBJECT);
#elif IS_dec
  ticket = -BUILTIN(OBJECT);
#elif IS_add
  ticket = CALL(1);
#elif IS_sub
  ticket = -CALL(1);
#elif IS_cmpxchg || IS_compare
  // Only a few, since each must try again whenever another succeeds.
  if (me % 256 > 1) {
    VERDICT = 1;
    return;
  }
  T seen = 0;
#if IS_cmpxchg
  for (T old; (old = BUILTIN(OBJECT, seen, seen + 1)) != seen;) seen = old;
#else
#if IS_second_local
  local T *expected = (local T *)(shared + PROBE_GROUP_SIZE - 1 - (me % 2 + IN_GROUP / 256 * 2));
#elif IS_second_global
  global T *expected = (global T *)&VERDICT;
#else
  private T *expected = &seen;
#endif
  *expected = 0;
  while (!BUILTIN(OBJECT, (P1)expected, *expected + 1, (P3)ACQ_REL, (P4)RELAXED, (P5)SCOPE)) {}
  seen = *expected;
#endif
  ticket = seen;
#else
  // The bits are the ticket, and a half has too few for all to take part.
  uint stride = sizeof(T) == 2 ? all / 65535 + 1 : 1;
  if (me % stride) {
    VERDICT = 1;
    return;
  }
  ticket = __builtin_astype(CALL(__builtin_astype((BITS)(me / stride + 1), T)), BITS);
#endif
  fine = ticket <= all && RAW(exchange_n, (SPACE uint *)(memory + 16) + ticket % (all + 1), 1) == 0;
#endif
  VERDICT = fine;
}
#undef SPACE
#undef SCOPE
#undef OBJECT
#undef CALL
