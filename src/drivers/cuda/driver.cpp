#include "drivers/cuda/driver.hpp"

#include <algorithm>
#include <filesystem>

#include "drivers/cuda/describe.hpp"
#include "drivers/cuda/device.hpp"
#include "drivers/cuda/memory.hpp"
#include "os/hardware.hpp"
#include "os/shared_library.hpp"

namespace polyglaze::cuda {
namespace {

constexpr const char* candidate_name = "CUDA";

/// Only NVIDIA's driver has the library, so a machine without the driver's device files has it only
/// if somebody has put it on the search path.
bool may_be_installed() {
    const auto exists = [](const std::string& path) {
        std::error_code ignored;
        return std::filesystem::exists(path, ignored);
    };
    return os::has_nvidia_device_files() ||
           std::ranges::any_of(os::library_search_paths(library_name), exists);
}

std::vector<drivers::Candidate> list_library(const drivers::Search& /*search*/) {
    if (!may_be_installed()) {
        return {};
    }
    return {{.name = candidate_name, .library = library_name}};
}

hal::Adapter adapter_for(int index) {
    Ordinal device = 0;
    check_query(api().cuDeviceGet(&device, index), "cuDeviceGet");
    // NOLINTNEXTLINE(*-int-to-ptr): the number stands for a handle, which must not be null.
    auto* const handle = reinterpret_cast<void*>(static_cast<std::intptr_t>(index) + 1);
    return {.info = describe(device),
            .open = [device] { return std::make_unique<Device>(device); },
            .native_handle = handle};
}

hal::Discovery discover(const drivers::Search& /*search*/, const drivers::Sources& trusted) {
    hal::Discovery found;
    const auto unless_unusable = [&](const auto& step) {
        try {
            step();
        } catch (const Error& error) {
            found.unusable.push_back({api_name, candidate_name, error.what()});
        }
    };
    int count = 0;
    if (!trusted.empty()) {
        unless_unusable(
            [&] { check_query(load_api().cuDeviceGetCount(&count), "cuDeviceGetCount"); });
    }
    for (int index = 0; index < count; ++index) {
        unless_unusable([&] { found.adapters.push_back(adapter_for(index)); });
    }
    return found;
}

}  // namespace

drivers::Driver driver() {
    return {.name = api_name,
            .apis = {api_name},
            .discover = discover,
            .candidates = list_library,
            .may_offer_gpu = may_be_installed};
}

int ordinal_of(void* native_handle) {
    return static_cast<int>(reinterpret_cast<std::intptr_t>(native_handle) - 1);
}

void* own_stream(hal::Device& device) {
    return static_cast<Device&>(device).own_stream();
}

hal::FencePtr make_stream_wait(hal::Device& device, void* stream, hal::After after) {
    return static_cast<Device&>(device).make_stream_wait(stream, after);
}

std::shared_ptr<void> owner_of(const hal::Memory& memory) {
    return static_cast<const Memory&>(memory).owner();
}

}  // namespace polyglaze::cuda
