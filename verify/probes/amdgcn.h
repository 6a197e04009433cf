// What common.h asks for, on AMD's GPUs. The sizes come from the dispatch packet, and all groups are full.
enum { AXIS_x, AXIS_y, AXIS_z };
#define PACKET(T, at) ((constant T *)((constant char *)__builtin_amdgcn_dispatch_ptr() + at))

#define KERNEL kernel __attribute__((amdgpu_flat_work_group_size(1, 1024))) void
#define ITEM(axis) __builtin_amdgcn_workitem_id_##axis()
#define ITEMS(axis) ((uint)PACKET(ushort, 4)[AXIS_##axis])
#define GROUP_AT(axis) __builtin_amdgcn_workgroup_id_##axis()
#define GROUPS(axis) (PACKET(uint, 12)[AXIS_##axis] / ITEMS(axis))
#define SYNC() (__builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup"), __builtin_amdgcn_s_barrier(), __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup"))
#define DEVICE_FENCE() __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "agent")
// The probes count ticks of the real-time counter too, which runs at 100 MHz at most. One sleep is about 8,000 cycles.
#define DAWDLE(cycles) for (uint slept = 0; slept < (uint)(cycles); slept += 64) __builtin_amdgcn_s_sleep(127)
#define NAP() __builtin_amdgcn_s_sleep(64)
#define CACHED(address) __scoped_atomic_load_n(address, __ATOMIC_RELAXED, __MEMORY_SCOPE_WVFRNT)
#define GENERIC_ADDRESS(pointer) ((ulong)(generic void *)(pointer))
