// What common.h asks for, from a driver that compiles the kernels and has the work-item functions itself. It runs no probes.
#ifdef cl_khr_fp16
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#endif
#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif
enum { AXIS_x, AXIS_y, AXIS_z };

#define KERNEL kernel void
#define ITEM(axis) ((uint)get_local_id(AXIS_##axis))
#define ITEMS(axis) ((uint)get_local_size(AXIS_##axis))
#define GROUP_AT(axis) ((uint)get_group_id(AXIS_##axis))
#define GROUPS(axis) ((uint)get_num_groups(AXIS_##axis))
#define SYNC() barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)
