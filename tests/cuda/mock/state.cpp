// Devices and contexts, and what all calls have in common.

#include "state.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/immortal.hpp"
#include "controls.hpp"
#include "os/environment.hpp"
#include "process/mock_misbehavior.hpp"
#include "work.hpp"

namespace polyglaze::test::mock_cuda {
namespace {

using cuda::DeviceAttribute;

constexpr int max_devices = 8;

struct Driver {
    std::recursive_mutex mutex;
    std::array<Context, max_devices> contexts;
    std::map<std::string, std::int64_t, std::less<>> counters;
};

/// The library under test still calls the driver while the process exits.
Driver& driver() {
    static base::Immortal<Driver> instance;
    return *instance;
}

MockFaults faults;
thread_local Context* current = nullptr;

int setting(const char* name, int usual) {
    const std::optional<std::string> text = os::environment(name);
    return text ? std::stoi(*text) : usual;
}

[[gnu::constructor]] void on_load() {
    mock::note_loading();
}

[[gnu::destructor]] void report_leaks() {
    if (!os::environment("MOCK_CUDA_FAULTS")) {
        return;
    }
    for (const char* kind : {"contexts", "allocations", "pinned", "streams", "events", "modules",
                             "graphs", "executables", "user objects"}) {
        const std::int64_t count = counter(kind);
        fmt::print("{} {}\n", count == 0 ? "freed all" : fmt::format("leaked {}", count), kind);
    }
}

int attribute_of(DeviceAttribute attribute) {
    constexpr std::array extents{1024, 1024, 64, 0x7fff'ffff, 0xffff, 0xffff};
    const auto extent = static_cast<std::size_t>(attribute) -
                        static_cast<std::size_t>(DeviceAttribute::max_block_x);
    if (extent < extents.size()) {
        return extents.at(extent);
    }
    switch (attribute) {
        case DeviceAttribute::max_threads_per_block: return 1024;
        case DeviceAttribute::max_shared_memory_per_block: return 48 << 10;
        case DeviceAttribute::warp_size: return 32;
        case DeviceAttribute::multiprocessor_count: return 4;
        case DeviceAttribute::unified_addressing: return 1;
        case DeviceAttribute::compute_capability_major: return architecture() / 10;
        case DeviceAttribute::compute_capability_minor: return architecture() % 10;
        default: return 0;
    }
}

const char* name_of(Status status) {
    switch (static_cast<int>(status)) {
        case 1: return "CUDA_ERROR_INVALID_VALUE";
        case 2: return "CUDA_ERROR_OUT_OF_MEMORY";
        case 100: return "CUDA_ERROR_NO_DEVICE";
        case 200: return "CUDA_ERROR_INVALID_IMAGE";
        case 201: return "CUDA_ERROR_INVALID_CONTEXT";
        case 218: return "CUDA_ERROR_INVALID_PTX";
        case 400: return "CUDA_ERROR_INVALID_HANDLE";
        case 500: return "CUDA_ERROR_NOT_FOUND";
        case 700: return "CUDA_ERROR_ILLEGAL_ADDRESS";
        case 715: return "CUDA_ERROR_ILLEGAL_INSTRUCTION";
        case 716: return "CUDA_ERROR_MISALIGNED_ADDRESS";
        case 719: return "CUDA_ERROR_LAUNCH_FAILED";
        case 800: return "CUDA_ERROR_NOT_PERMITTED";
        default: return nullptr;
    }
}

Status refusal_of(Call kind) {
    if (kind == Call::build) {
        return invalid_ptx;
    }
    return kind == Call::allocation ? Status::out_of_memory : not_permitted;
}

}  // namespace

int device_count() {
    static const int count = std::min(setting("MOCK_CUDA_DEVICES", 2), max_devices);
    return count;
}

int architecture() {
    static const int number = setting("MOCK_CUDA_ARCHITECTURE", 90);
    return number;
}

Context& context_of(int device) {
    require(device >= 0 && device < device_count(), invalid_device);
    Context& context = driver().contexts.at(device);
    context.device = device;
    return context;
}

Context& current_context() {
    require(current != nullptr, invalid_context);
    require(current->references > 0, Status::context_is_destroyed);
    return *current;
}

/// A wait fails only if the work does, so any fault in a wait is a loss.
bool begin_call(Call kind) {
    Context& context = current_context();
    const bool strikes =
        context.sticky_error == Status::success && context.device == 0 && faults.strikes(kind);
    const MockFaults::Manner manner = faults.manner;
    if (strikes && (manner == MockFaults::Manner::loss || kind == Call::wait)) {
        context.sticky_error = Status::launch_failed;
    }
    require(context.sticky_error == Status::success, context.sticky_error);
    require(!strikes || manner == MockFaults::Manner::late, refusal_of(kind));
    return strikes;
}

Status guarded(const std::function<void()>& body) {
    const std::scoped_lock lock(driver().mutex);
    try {
        body();
    } catch (const Failure& failure) {
        return failure.status;
    }
    return Status::success;
}

std::int64_t& counter(std::string_view name) {
    return driver().counters[std::string(name)];
}

MOCK_CUDA_FUNCTION cuDriverGetVersion(int* version) {
    *version = setting("MOCK_CUDA_VERSION", 12'080);
    return Status::success;
}

MOCK_CUDA_FUNCTION cuInit(unsigned /*flags*/) {
    return device_count() > 0 ? Status::success : Status::no_device;
}

MOCK_CUDA_FUNCTION cuGetErrorName(Status status, const char** name) {
    *name = name_of(status);
    return *name != nullptr ? Status::success : Status::invalid_value;
}

MOCK_CUDA_FUNCTION cuDeviceGetCount(int* count) {
    mock::misbehave_in("list");
    *count = device_count();
    return Status::success;
}

MOCK_CUDA_FUNCTION cuDeviceGet(int* device, int index) {
    return guarded([&] { *device = context_of(index).device; });
}

MOCK_CUDA_FUNCTION cuDeviceGetName(char* name, int capacity, int device) {
    *fmt::format_to_n(name, capacity - 1, "Mock GPU {}", device).out = '\0';
    return Status::success;
}

MOCK_CUDA_FUNCTION cuDeviceGetUuid_v2(std::array<char, 16>* uuid, int device) {
    fmt::format_to_n(uuid->data(), uuid->size(), "mock-cuda-{:06}", device);
    return Status::success;
}

MOCK_CUDA_FUNCTION cuDeviceGetAttribute(int* value, DeviceAttribute attribute, int /*device*/) {
    *value = attribute_of(attribute);
    return Status::success;
}

MOCK_CUDA_FUNCTION cuDeviceCanAccessPeer(int* can_access, int device, int peer) {
    *can_access = device != peer ? 1 : 0;
    return Status::success;
}

MOCK_CUDA_FUNCTION cuDevicePrimaryCtxRetain(Context** handle, int device) {
    return guarded([&] {
        Context& context = context_of(device);
        if (context.sticky_error != Status::success && os::environment("MOCK_CUDA_FAULTS")) {
            discard_work_of(context);
            context.sticky_error = Status::success;
        }
        counter("contexts") += context.references++ == 0 ? 1 : 0;
        *handle = &context;
    });
}

MOCK_CUDA_FUNCTION cuDevicePrimaryCtxRelease_v2(int device) {
    return guarded([&] {
        Context& context = context_of(device);
        require(context.references > 0, invalid_context);
        if (--context.references == 0) {
            discard_work_of(context);
            context = {device};
            --counter("contexts");
        }
    });
}

MOCK_CUDA_FUNCTION cuCtxGetCurrent(Context** handle) {
    *handle = current;
    return Status::success;
}

MOCK_CUDA_FUNCTION cuCtxSetCurrent(Context* handle) {
    current = handle;
    return Status::success;
}

MOCK_CUDA_FUNCTION cuCtxEnablePeerAccess(Context* peer, unsigned /*flags*/) {
    return guarded([&] {
        begin_call();
        require(current->peers.insert(peer->device).second, peer_access_already_enabled);
    });
}

}  // namespace polyglaze::test::mock_cuda

std::int64_t mock_cuda_count(const char* name) {
    using namespace polyglaze::test::mock_cuda;
    const std::scoped_lock lock(driver().mutex);
    return counter(name);
}

polyglaze::test::MockFaults* mock_faults() {
    return &polyglaze::test::mock_cuda::faults;
}
