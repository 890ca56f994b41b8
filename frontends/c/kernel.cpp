#include "arguments.hpp"
#include "handles.hpp"

using namespace polyglaze;
using namespace polyglaze::c;

namespace {

Split split_of(const pgz_launch_options& given) {
    Split split{enumerator(given.split_axis, Axis::z, "split_axis")};
    for (const auto& [name, bytes_per_group, halo] :
         list_of(given.split_parts, given.split_part_count, "split_parts")) {
        split.parts.push_back({non_null(name, "split_parts[].name"), bytes_per_group, halo});
    }
    return split;
}

LaunchOptions launch_options(const pgz_launch_options& given) {
    LaunchOptions options{.devices = devices_of(given.devices, given.device_count),
                          .policy = enumerator(given.policy, Policy::in_turn, "policy")};
    if (const auto [x, y, z] = given.group_size; x != 0) {
        options.group_size = Extent(x, std::max<uint64_t>(y, 1), std::max<uint64_t>(z, 1));
    }
    if (given.split_part_count != 0) {
        options.split = split_of(given);
    }
    return options;
}

/// Copies the module, since the caller's bytes need not be aligned.
std::vector<std::uint32_t> words_of(std::span<const std::byte> spirv) {
    if (spirv.size() % sizeof(std::uint32_t) != 0) {
        refuse("SPIR-V is made of 4-byte words, but 'size' is {}", spirv.size());
    }
    std::vector<std::uint32_t> words(spirv.size() / sizeof(std::uint32_t));
    std::ranges::copy(spirv, std::as_writable_bytes(std::span(words)).begin());
    return words;
}

}  // namespace

pgz_status pgz_kernel_from_glsl(const char* source, const char* name, pgz_kernel** kernel) {
    return produce(kernel, [&] {
        return Kernel::from_glsl(non_null(source, "source"), text_or(name, "kernel"));
    });
}

pgz_status pgz_kernel_from_spirv(const void* spirv, size_t size, const char* entry_point,
                                 const char* name, pgz_kernel** kernel) {
    return produce(kernel, [&] {
        return Kernel::from_spirv(words_of(bytes_of(spirv, size, "spirv")),
                                  text_or(entry_point, ""), text_or(name, "kernel"));
    });
}

pgz_status pgz_kernel_from_file(const char* path, const char* entry_point, pgz_kernel** kernel) {
    return produce(kernel, [&] {
        return Kernel::from_file(non_null(path, "path"), text_or(entry_point, ""));
    });
}

pgz_status pgz_kernel_from_opencl(const char* source, const char* entry_point,
                                  const char* build_options, pgz_kernel** kernel) {
    return produce(kernel, [&] {
        return Kernel::from_opencl(non_null(source, "source"), non_null(entry_point, "entry_point"),
                                   text_or(build_options, ""));
    });
}

pgz_status pgz_kernel_from_opencl_binary(const void* binary, size_t size, const char* entry_point,
                                         const char* build_options, pgz_kernel** kernel) {
    return produce(kernel, [&] {
        return Kernel::from_opencl_binary(Bytes(bytes_of(binary, size, "binary")),
                                          non_null(entry_point, "entry_point"),
                                          text_or(build_options, ""));
    });
}

pgz_status pgz_kernel_from_native_glsl(const char* source, const char* name, pgz_kernel** kernel) {
    return produce(kernel, [&] {
        return Kernel::from_native_glsl(non_null(source, "source"), text_or(name, "kernel"));
    });
}

pgz_status pgz_kernel_from_ptx(const char* source, const char* entry_point, pgz_kernel** kernel) {
    return produce(kernel, [&] {
        return Kernel::from_ptx(non_null(source, "source"), non_null(entry_point, "entry_point"));
    });
}

pgz_status pgz_kernel_specialize(const pgz_kernel* kernel, const pgz_argument* constants,
                                 size_t constant_count, pgz_kernel** result) {
    return produce(result, [&] {
        return value_of(kernel, "kernel").specialize(kernel_arguments(constants, constant_count));
    });
}

pgz_status pgz_kernel_get_info(const pgz_kernel* kernel, pgz_kernel_info* info) {
    return guarded([&] {
        const Kernel& known = value_of(kernel, "kernel");
        const auto [x, y, z] = known.group_size().value_or(Extent(0, 0, 0));
        write_struct({.name = known.name().c_str(),
                      .parameter_count = known.parameters().size(),
                      .group_size = {x, y, z}},
                     info, "info");
    });
}

pgz_status pgz_kernel_get_parameter(const pgz_kernel* kernel, size_t index,
                                    pgz_kernel_parameter* parameter) {
    return guarded([&] {
        const KernelParameter& known = item_of(value_of(kernel, "kernel").parameters(), index);
        write_struct({.name = known.name.c_str(),
                      .kind = static_cast<pgz_kernel_parameter_kind>(known.kind),
                      .written = known.written,
                      .type = static_cast<pgz_scalar_type>(known.type),
                      .numbers = known.numbers},
                     parameter, "parameter");
    });
}

pgz_status pgz_kernel_build(const pgz_kernel* kernel, const pgz_device* device) {
    return guarded([&] { value_of(kernel, "kernel").build(value_of(device, "device")); });
}

pgz_status pgz_kernel_get_binary(const pgz_kernel* kernel, const pgz_device* device, void* binary,
                                 size_t capacity, size_t* count) {
    return guarded([&] {
        *non_null(count, "count") = 0;
        const std::span destination = list_of(static_cast<std::byte*>(binary), capacity, "binary");
        const Bytes bytes = value_of(kernel, "kernel").binary(value_of(device, "device"));
        std::ranges::copy(bytes.span() | std::views::take(destination.size()), destination.begin());
        *count = bytes.span().size();
    });
}

pgz_status pgz_kernel_launch(const pgz_kernel* kernel, uint64_t x, uint64_t y, uint64_t z,
                             const pgz_argument* arguments, size_t argument_count,
                             const pgz_launch_options* options, pgz_event** event) {
    return produce_if_wanted(event, [&] {
        return value_of(kernel, "kernel")
            .launch({x, y, z}, kernel_arguments(arguments, argument_count),
                    options != nullptr ? launch_options(read_struct(options, "options"))
                                       : LaunchOptions());
    });
}

pgz_status pgz_event_wait(const pgz_event* event) {
    return guarded([&] { value_of(event, "event").wait(); });
}

pgz_status pgz_event_get_devices(const pgz_event* event, pgz_device** devices, size_t capacity,
                                 size_t* count) {
    return produce_devices(devices, capacity, count,
                           [&] { return value_of(event, "event").devices(); });
}
