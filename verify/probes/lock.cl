// Work-items take turns at a lock, and count the turns with plain loads and stores. The builtin takes the lock,
// gives it up, or both. If it does not order those accesses, a work-item finds an old count in its cache.
#if IS_local
#define SPACE local
#define SCOPE GROUP
#define WARM {}
#else
#define SPACE global
#define SCOPE (DEVICE + round % 2)
// While it waits, it keeps the count in its cache.
#define WARM { fine &= CACHED(count) != ~0UL; }
#endif
#define ORDER(least) (round < 2 ? (least) : SEQ_CST)

PROBE {
  local ulong shared[64];
  if (IN_GROUP < 64) shared[IN_GROUP] = 0;
  SYNC();
#if IS_local
  local ulong *memory = shared;
#else
  global ulong *memory = scratch;
#endif
  SPACE ulong *tickets = memory, *turn = memory + 16, *count = memory + 32;
  bool fine = true;
  for (uint round = 0; round < 3 && IN_GROUP % 256 == 0; ++round) {
#if IS_flag
#if IS_set
    while (BUILTIN((P0)(ulong)turn, (P1)ORDER(ACQUIRE), (P2)SCOPE)) WARM;
#else
    while (RAW(exchange_n, (SPACE uint *)turn, 1)) {}
    DEVICE_FENCE();
#endif
    ulong mine = RAW(fetch_add, tickets, 1);
#else
    ulong mine = RAW(fetch_add, tickets, 1);
    union { T value; ulong bits; } now = {.bits = 0}, next = {.bits = 0};
    now.value = mine;
    next.value = mine + 1;
#if IS_load
    while (BUILTIN((P0)(ulong)turn, (P1)ORDER(ACQUIRE), (P2)SCOPE) != now.value) WARM;
#else
    while (RAW(load_n, turn) != now.bits) WARM;
#if IS_item
    BUILTIN(2, (P1)(round == 1 ? ACQ_REL : ORDER(ACQUIRE)), (P2)SCOPE);
#elif IS_fence && !IS_write
    BUILTIN(2);
#else
    DEVICE_FENCE();
#endif
#endif
#endif

    fine &= (*count)++ == mine;

#if IS_clear
    BUILTIN((P0)(ulong)turn, (P1)ORDER(RELEASE), (P2)SCOPE);
#elif IS_store
    BUILTIN((P0)(ulong)turn, next.value, (P2)ORDER(RELEASE), (P3)SCOPE);
#else
#if IS_item
    BUILTIN(2, (P1)(round == 1 ? ACQ_REL : ORDER(RELEASE)), (P2)SCOPE);
#elif IS_fence && !IS_read
    BUILTIN(2);
#else
    DEVICE_FENCE();
#endif
#if IS_flag
    RAW(store_n, turn, 0);
#else
    RAW(store_n, turn, next.bits);
#endif
#endif
  }
  VERDICT = fine;
}
#undef SPACE
#undef SCOPE
#undef ORDER
#undef WARM
