/* cl_polyglaze_scheduling, the extension of the Polyglaze OpenCL platform. For C and C++.
 * Its numbers are not registered with Khronos, so pass them to this platform only. */
#ifndef POLYGLAZE_CL_POLYGLAZE_H
#define POLYGLAZE_CL_POLYGLAZE_H

#include <CL/cl.h>

/* NOLINTBEGIN(modernize-*): it is C too. */

#define cl_polyglaze_scheduling 1

/* A context property: how its scheduled queues share work among devices. */
#define CL_CONTEXT_POLICY_POLYGLAZE 0x5A70
#define CL_POLICY_BALANCED_POLYGLAZE 0x5A71 /* By measured speed, and by where the data is. */
#define CL_POLICY_GREEDY_POLYGLAZE 0x5A72   /* The next launch goes to any device that is free. */
#define CL_POLICY_IN_TURN_POLYGLAZE 0x5A73  /* The devices take turns at each kernel's launches. */

/* For clGetEventInfo, of type cl_device_id[]: the real devices that did a command's work. It is
 * empty until the command is complete, and for a command that ran on the host. */
#define CL_EVENT_DEVICES_POLYGLAZE 0x5A74

/* The work-items whose global id along the split dimension is i access only `bytes_per_item` bytes
 * of this buffer argument, starting at `i * bytes_per_item`, and `halo` more on each side. */
typedef struct cl_split_part_polyglaze {
    cl_uint arg_index;
    size_t bytes_per_item;
    size_t halo; /* Only for a buffer that is not written. */
} cl_split_part_polyglaze;

/* Lets a scheduled queue cut this kernel's launches along `dimension`, among several devices. Each
 * device gets the whole of any buffer that is not in `parts`. An empty list removes the split.
 *
 * Returns CL_INVALID_KERNEL; CL_INVALID_WORK_DIMENSION unless `dimension` is below 3;
 * CL_INVALID_ARG_INDEX for an argument that is absent, not a buffer, or given twice;
 * CL_INVALID_VALUE if `bytes_per_item` is 0, or if only one of `num_parts` and `parts` is 0.
 *
 * A launch on any queue then returns CL_INVALID_WORK_DIMENSION if it lacks that dimension, and
 * CL_INVALID_KERNEL_ARGS if it may write an argument that is not in `parts` or has a halo. */
typedef cl_int(CL_API_CALL* clSetKernelSplitPOLYGLAZE_fn)(cl_kernel kernel, cl_uint dimension,
                                                          cl_uint num_parts,
                                                          const cl_split_part_polyglaze* parts);

/* NOLINTEND(modernize-*) */

#endif
