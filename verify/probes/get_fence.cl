// The compiler cannot tell which memory the address is in.
PROBE {
  local uint shared[PROBE_GROUP_SIZE];
  bool is_local = (IN_GROUP + scratch[0]) % 3 == 0;
  ulong address = (ulong)(scratch + IN_GROUP);
  if (is_local) address = GENERIC_ADDRESS(shared + IN_GROUP);
  VERDICT = BUILTIN((P0)address) == (is_local ? 1 : 2);
}
