#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>

// The part of CUDA's driver API that we call. It is declared here, so that building needs no
// toolkit. The values and layouts are those of the API's stable binary interface.

namespace polyglaze::cuda {

inline constexpr const char* library_name = "libcuda.so.1";

/// CUDA 11.4 is the first with all the functions below that are not optional.
inline constexpr int oldest_driver_version = 11'040;

using Ordinal = int;
using Address = std::uint64_t;
using ContextHandle = struct CUctx_st*;
using StreamHandle = struct CUstream_st*;
using EventHandle = struct CUevent_st*;
using ModuleHandle = struct CUmod_st*;
using FunctionHandle = struct CUfunc_st*;
using GraphHandle = struct CUgraph_st*;
using GraphNodeHandle = struct CUgraphNode_st*;
using GraphExecHandle = struct CUgraphExec_st*;
using UserObjectHandle = struct CUuserObject_st*;

/// The results that we tell apart. A function may return others.
enum class Status : int {
    success = 0,
    invalid_value = 1,
    out_of_memory = 2,
    deinitialized = 4,
    no_device = 100,
    ecc_uncorrectable = 214,
    nvlink_uncorrectable = 220,
    not_found = 500,
    not_ready = 600,
    illegal_address = 700,
    launch_out_of_resources = 701,
    launch_timeout = 702,
    context_is_destroyed = 709,
    failed_assertion = 710,
    hardware_stack_error = 714,
    illegal_instruction = 715,
    misaligned_address = 716,
    invalid_address_space = 717,
    invalid_program_counter = 718,
    launch_failed = 719,
    first_capture_error = 900,
    last_capture_error = 908,
    unknown = 999,
};

enum class DeviceAttribute : int {
    max_threads_per_block = 1,
    max_block_x = 2,  ///< Those for y and z follow.
    max_grid_x = 5,   ///< The same.
    max_shared_memory_per_block = 8,
    warp_size = 10,
    multiprocessor_count = 16,
    integrated = 18,
    compute_mode = 20,
    unified_addressing = 41,
    compute_capability_major = 75,
    compute_capability_minor = 76,
};

enum class FunctionAttribute : int { max_threads_per_block = 0, shared_bytes = 1 };

enum class PointerAttribute : int {
    memory_type = 2,
    is_managed = 8,
    device_ordinal = 9,
    range_start = 11,
    range_size = 12,
};

enum class MemoryType : unsigned { unknown = 0, host = 1, device = 2 };
enum class JitOption : int { error_log = 5, error_log_bytes = 6 };
enum class CaptureMode : int { relaxed = 2 };
enum class CaptureStatus : int { none = 0, active = 1, invalidated = 2 };

inline constexpr int compute_mode_prohibited = 2;
inline constexpr unsigned stream_non_blocking = 1;
inline constexpr unsigned event_disable_timing = 2;
inline constexpr unsigned host_memory_portable = 1;
inline constexpr unsigned user_object_no_destructor_sync = 1;
inline constexpr unsigned graph_user_object_move = 1;

// The handles of the two default streams. A null handle also means the first.
inline constexpr std::uintptr_t legacy_stream = 1;
inline constexpr std::uintptr_t per_thread_stream = 2;

/// `CUDA_MEMCPY2D`.
struct Copy2d {
    struct Side {
        std::size_t x_bytes = 0;
        std::size_t y = 0;
        MemoryType type = MemoryType::device;
        const void* host = nullptr;
        Address device = 0;
        void* array = nullptr;
        std::size_t pitch = 0;
    };

    Side from;
    Side to;
    std::size_t row_bytes = 0;
    std::size_t rows = 0;
};

/// `CUDA_KERNEL_NODE_PARAMS_v1`.
struct KernelNode {
    FunctionHandle function = nullptr;
    std::array<unsigned, 3> grid{};
    std::array<unsigned, 3> block{};
    unsigned shared_bytes = 0;
    void** parameters = nullptr;
    void** extra = nullptr;
};

// Each function's name, the suffix of the symbol that has this signature, and its parameters.
// clang-format off
#define POLYGLAZE_CUDA_FUNCTIONS(X) \
    X(cuInit, "", unsigned flags) \
    X(cuGetErrorName, "", Status, const char** name) \
    X(cuDeviceGetCount, "", int* count) \
    X(cuDeviceGet, "", Ordinal* device, int index) \
    X(cuDeviceGetName, "", char* name, int capacity, Ordinal) \
    X(cuDeviceGetUuid, "_v2", std::array<char, 16>* uuid, Ordinal) \
    X(cuDeviceTotalMem, "_v2", std::size_t* bytes, Ordinal) \
    X(cuDeviceGetAttribute, "", int* value, DeviceAttribute, Ordinal) \
    X(cuDeviceCanAccessPeer, "", int* can_access, Ordinal device, Ordinal peer) \
    X(cuDevicePrimaryCtxRetain, "", ContextHandle*, Ordinal) \
    X(cuDevicePrimaryCtxRelease, "_v2", Ordinal) \
    X(cuCtxGetCurrent, "", ContextHandle*) \
    X(cuCtxSetCurrent, "", ContextHandle) \
    X(cuCtxSynchronize, "", void) \
    X(cuCtxEnablePeerAccess, "", ContextHandle peer, unsigned flags) \
    X(cuThreadExchangeStreamCaptureMode, "", CaptureMode*) \
    X(cuMemAlloc, "_v2", Address*, std::size_t bytes) \
    X(cuMemFree, "_v2", Address) \
    X(cuMemHostAlloc, "", void** address, std::size_t bytes, unsigned flags) \
    X(cuMemFreeHost, "", void* address) \
    X(cuPointerGetAttributes, "", unsigned count, PointerAttribute*, void** values, Address) \
    X(cuMemcpyAsync, "", Address to, Address from, std::size_t bytes, StreamHandle) \
    X(cuMemcpy2DAsync, "_v2", const Copy2d*, StreamHandle) \
    X(cuStreamCreate, "", StreamHandle*, unsigned flags) \
    X(cuStreamDestroy, "_v2", StreamHandle) \
    X(cuStreamGetCtx, "", StreamHandle, ContextHandle*) \
    X(cuStreamSynchronize, "", StreamHandle) \
    X(cuStreamWaitEvent, "", StreamHandle, EventHandle, unsigned flags) \
    X(cuStreamGetCaptureInfo, "_v2", StreamHandle, CaptureStatus*, std::uint64_t* id, GraphHandle*, \
      const GraphNodeHandle** dependencies, std::size_t* dependency_count) \
    X(cuEventCreate, "", EventHandle*, unsigned flags) \
    X(cuEventDestroy, "_v2", EventHandle) \
    X(cuEventRecord, "", EventHandle, StreamHandle) \
    X(cuEventQuery, "", EventHandle) \
    X(cuEventSynchronize, "", EventHandle) \
    X(cuEventElapsedTime, "", float* milliseconds, EventHandle start, EventHandle end) \
    X(cuModuleLoadDataEx, "", ModuleHandle*, const void* ptx, unsigned option_count, JitOption*, \
      void** values) \
    X(cuModuleUnload, "", ModuleHandle) \
    X(cuModuleGetFunction, "", FunctionHandle*, ModuleHandle, const char* name) \
    X(cuFuncGetAttribute, "", int* value, FunctionAttribute, FunctionHandle) \
    X(cuLaunchKernel, "", FunctionHandle, unsigned grid_x, unsigned grid_y, unsigned grid_z, \
      unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes, StreamHandle, \
      void** parameters, void** extra) \
    X(cuGraphCreate, "", GraphHandle*, unsigned flags) \
    X(cuGraphDestroy, "", GraphHandle) \
    X(cuGraphAddKernelNode, "", GraphNodeHandle*, GraphHandle, const GraphNodeHandle* dependencies, \
      std::size_t dependency_count, const KernelNode*) \
    X(cuGraphInstantiateWithFlags, "", GraphExecHandle*, GraphHandle, std::uint64_t flags) \
    X(cuGraphExecKernelNodeSetParams, "", GraphExecHandle, GraphNodeHandle, const KernelNode*) \
    X(cuGraphExecDestroy, "", GraphExecHandle) \
    X(cuGraphLaunch, "", GraphExecHandle, StreamHandle) \
    X(cuUserObjectCreate, "", UserObjectHandle*, void* data, void (*destroy)(void*), \
      unsigned references, unsigned flags) \
    X(cuUserObjectRelease, "", UserObjectHandle, unsigned references) \
    X(cuGraphRetainUserObject, "", GraphHandle, UserObjectHandle, unsigned references, unsigned flags)
// clang-format on

/// The functions of the loaded driver.
struct Api {
    /// Loads the driver and initializes it. Raises an error that says why if that fails.
    Api();

    /// Such as "CUDA_ERROR_OUT_OF_MEMORY".
    std::string name_of(Status status) const;

    int version = 0;  ///< From `cuDriverGetVersion`: 1000 times the major, and 10 times the minor.

#define POLYGLAZE_DECLARE(name, suffix, ...) Status (*name)(__VA_ARGS__) = nullptr;
    POLYGLAZE_CUDA_FUNCTIONS(POLYGLAZE_DECLARE)
#undef POLYGLAZE_DECLARE

    /// Null before CUDA 12.5.
    Status (*cuCtxRecordEvent)(ContextHandle, EventHandle) = nullptr;
};

/// The process's one instance. Raises the error of its constructor until that has succeeded.
const Api& load_api();

/// The same instance, once `load_api` has returned it.
const Api& api() noexcept;

/// Such as "12.4".
std::string describe_version(int version);

}  // namespace polyglaze::cuda
