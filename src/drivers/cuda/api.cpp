#include "drivers/cuda/api.hpp"

#include <atomic>

#include "base/fail.hpp"
#include "os/shared_library.hpp"
#include "os/signal_guard.hpp"

namespace polyglaze::cuda {
namespace {

std::atomic<const Api*> loaded_api = nullptr;

template <class Function>
void load_function(const os::SharedLibrary& library, const char* symbol, Function& function) {
    function = library.find<Function>(symbol);
    if (function == nullptr) {
        base::fail(ErrorCode::no_device, "{} has no {}", library_name, symbol);
    }
}

int driver_version_of(const os::SharedLibrary& library) {
    Status (*get_version)(int*) = nullptr;
    load_function(library, "cuDriverGetVersion", get_version);
    int version = 0;
    if (get_version(&version) != Status::success) {
        base::fail(ErrorCode::no_device, "{} is not a working driver", library_name);
    }
    if (version < oldest_driver_version) {
        base::fail(ErrorCode::no_device, "the driver has CUDA {}, and {} is needed",
                   describe_version(version), describe_version(oldest_driver_version));
    }
    return version;
}

}  // namespace

Api::Api() {
    const os::SignalGuard guard;
    const os::SharedLibrary library(library_name);
    version = driver_version_of(library);
#define POLYGLAZE_LOAD(name, suffix, ...) load_function(library, #name suffix, name);
    POLYGLAZE_CUDA_FUNCTIONS(POLYGLAZE_LOAD)
#undef POLYGLAZE_LOAD
    cuCtxRecordEvent = library.find<decltype(cuCtxRecordEvent)>("cuCtxRecordEvent");

    if (const Status status = cuInit(0); status != Status::success) {
        base::fail(ErrorCode::no_device, "cuInit failed with {}", name_of(status));
    }
}

std::string Api::name_of(Status status) const {
    const char* name = nullptr;
    return cuGetErrorName(status, &name) == Status::success
               ? name
               : fmt::format("error {}", static_cast<int>(status));
}

const Api& load_api() {
    static const Api instance;
    loaded_api = &instance;
    return instance;
}

const Api& api() noexcept {
    return *loaded_api;
}

std::string describe_version(int version) {
    return fmt::format("{}.{}", version / 1000, version % 1000 / 10);
}

}  // namespace polyglaze::cuda
