#include "drivers/cuda/describe.hpp"

#include "base/fail.hpp"
#include "drivers/cuda/driver.hpp"
#include "drivers/ptx_version.hpp"

namespace polyglaze::cuda {
namespace {

constexpr int maxwell = 50;

unsigned attribute_of(Ordinal device, DeviceAttribute attribute, int axis = 0) {
    int value = 0;
    const auto along_axis = static_cast<DeviceAttribute>(static_cast<int>(attribute) + axis);
    check_query(api().cuDeviceGetAttribute(&value, along_axis, device), "cuDeviceGetAttribute");
    return static_cast<unsigned>(value);
}

std::array<std::uint64_t, 3> along_each_axis(Ordinal device, DeviceAttribute for_x) {
    return {attribute_of(device, for_x), attribute_of(device, for_x, 1),
            attribute_of(device, for_x, 2)};
}

std::string name_of(Ordinal device) {
    std::array<char, 256> name{};
    check_query(api().cuDeviceGetName(name.data(), name.size() - 1, device), "cuDeviceGetName");
    return name.data();
}

std::string uuid_of(Ordinal device) {
    std::array<char, 16> uuid{};
    check_query(api().cuDeviceGetUuid(&uuid, device), "cuDeviceGetUuid");
    return {uuid.begin(), uuid.end()};
}

DeviceLimits limits_of(Ordinal device) {
    using enum DeviceAttribute;
    std::size_t memory = 0;
    check_query(api().cuDeviceTotalMem(&memory, device), "cuDeviceTotalMem");
    return {.memory = memory,
            .max_allocation = memory,
            .shared_memory = attribute_of(device, max_shared_memory_per_block),
            .max_group_size = attribute_of(device, max_threads_per_block),
            .compute_units = attribute_of(device, multiprocessor_count),
            .doubles = true,
            .unified_memory = attribute_of(device, integrated) != 0,
            .subgroup_size = attribute_of(device, warp_size)};
}

hal::CodeTarget code_target_of(Ordinal device) {
    const auto major = attribute_of(device, DeviceAttribute::compute_capability_major);
    const auto minor = attribute_of(device, DeviceAttribute::compute_capability_minor);
    const int version = drivers::ptx_architecture(major, minor, api().version >= 12'000);
    return {.format = hal::CodeFormat::ptx, .version = version, .argument_bytes = 4096};
}

void require_usable(Ordinal device, const hal::Description& info) {
    const auto require = [&](bool condition, std::string_view reason) {
        if (!condition) {
            base::fail(ErrorCode::no_device, "{}: {}", info.name, reason);
        }
    };
    require(info.code.version >= maxwell, "it is older than Maxwell");
    require(attribute_of(device, DeviceAttribute::compute_mode) != compute_mode_prohibited,
            "its compute mode prohibits contexts");
    require(attribute_of(device, DeviceAttribute::unified_addressing) != 0,
            "it has no unified addressing");
}

}  // namespace

void check_query(Status status, std::string_view call) {
    if (status != Status::success) {
        base::fail(ErrorCode::no_device, "{} failed with {}", call, api().name_of(status));
    }
}

hal::Description describe(Ordinal device) {
    hal::Description info;
    info.api = api_name;
    info.name = name_of(device);
    info.vendor = "NVIDIA Corporation";
    info.driver = "CUDA " + describe_version(api().version);
    info.limits = limits_of(device);
    info.family = "CUDA";
    info.uuid = uuid_of(device);
    info.code = code_target_of(device);
    info.max_groups = along_each_axis(device, DeviceAttribute::max_grid_x);
    info.max_group_shape = along_each_axis(device, DeviceAttribute::max_block_x);
    info.can_limit_registers = true;
    info.pinned_memory_outlives_device = true;
    info.seconds_lost_by_strip = 2e-6;
    info.uploads_read_early = true;  // From pageable memory, whatever the stream waits for.
    require_usable(device, info);
    return info;
}

}  // namespace polyglaze::cuda
