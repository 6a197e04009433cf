// The compiler cannot tell which memory the address is in. The result points to the same word, or is null.
PROBE {
  local uint shared[PROBE_GROUP_SIZE];
  uint own[2] = {0, 0}, space = (IN_GROUP + scratch[work_items - 1]) % 3, mark = IN_GROUP + 1;
  global uint *far = (global uint *)&VERDICT + 1;
  ulong address = space == 0 ? (ulong)far : space == 1 ? GENERIC_ADDRESS(shared + IN_GROUP) : (ulong)(P0)(own + mark % 2);
  shared[IN_GROUP] = 0;
#if IS_global
  global uint *found = (global uint *)BUILTIN((P0)address);
  bool is_there = space == 0;
#elif IS_local
  local uint *found = (local uint *)BUILTIN((P0)address);
  bool is_there = space == 1;
#else
  private uint *found = (private uint *)BUILTIN((P0)address);
  bool is_there = space == 2;
#endif
  if (found) *found = mark;
  uint seen = space == 0 ? *far : space == 1 ? shared[IN_GROUP] : own[mark % 2];
  VERDICT = (found != 0) == is_there && seen == (is_there ? mark : 0);
}
