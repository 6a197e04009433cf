// Time passes between two reads, so they must not be merged, and less than 2³¹ ticks of it, so the halves must not be
// swapped. A time that another work-item of the scope has published lies in the recent past, which would not hold of
// a counter that each has for itself.
#if IS_hilo
#define NOW ({ uint2 halves = BUILTIN(); (ulong)halves.y << 32 | halves.x; })
#else
#define NOW BUILTIN()
#endif
#define SINCE(then) ((after - (then)) & ~0UL >> (64 - RESULT_BITS))

PROBE {
  global volatile ulong *published = scratch;
  ulong before = NOW;
  published[GROUP_START + IN_GROUP] = before;
  DAWDLE(200000);
#if IS_device
  ulong elsewhere = published[IN_GROUP % PROBE_GROUPS * PROBE_GROUP_SIZE];
#elif IS_work
  ulong elsewhere = published[GROUP_START + PROBE_GROUP_SIZE - 1 - IN_GROUP];
#else
  ulong elsewhere = published[GROUP_START + (IN_GROUP ^ 31)];
#endif
  DAWDLE(20000);
  ulong after = NOW;
  VERDICT = SINCE(before) > 20000 && SINCE(before) < 1u << 31 && (elsewhere == 0 || SINCE(elsewhere) < 1u << 31);
}
#undef NOW
#undef SINCE
