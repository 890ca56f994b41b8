// The public `Kernel`, as a handle to a `compute::Kernel`.

#include "polyglaze/kernel.hpp"

#include "api/candidates.hpp"
#include "api/internals.hpp"
#include "compiler/limits.hpp"
#include "compute/native/native_kernel.hpp"
#include "compute/portable/portable_kernel.hpp"
#include "compute/wrapped_array.hpp"
#include "os/files.hpp"
#include "runtime/devices/device_list.hpp"
#include "runtime/devices/process.hpp"

namespace polyglaze {
namespace {

using Language = compute::NativeSource::Language;
using Arguments = base::SmallVector<compute::Argument, 8>;

std::string text_of(std::span<const std::byte> bytes) {
    return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

compute::KernelPtr portable(compiler::KernelSource source, std::string_view name) {
    return compute::load_portable_kernel(runtime::cache(), std::move(source), std::string(name));
}

compute::KernelPtr native_kernel(compute::NativeSource source, std::string_view name) {
    return compute::load_native_kernel(runtime::cache(), std::move(source), std::string(name));
}

Arguments unwrap(std::span<const KernelArgument> arguments) {
    Arguments unwrapped;
    for (const KernelArgument& argument : arguments) {
        unwrapped.push_back(Internals::of(argument));
    }
    return unwrapped;
}

/// Returns the view of an argument that is a buffer or a texture, and otherwise null.
const compute::View* view_in(const compute::Argument& argument) {
    if (const auto* texture = std::get_if<compute::TextureValue>(&argument.value)) {
        return texture->texels;
    }
    const auto* view = std::get_if<const compute::View*>(&argument.value);
    return view != nullptr ? *view : nullptr;
}

/// Returns the device that last used one of the arguments' buffers, if any did.
runtime::DevicePtr last_device_of(std::span<const compute::Argument> arguments) {
    for (const compute::Argument& argument : arguments) {
        const compute::View* view = view_in(argument);
        if (runtime::DevicePtr holder =
                view != nullptr ? view->storage->buffer()->last_device() : nullptr) {
            return holder;
        }
    }
    return nullptr;
}

/// Returns the device of the arguments that are the application's memory, if there are any.
runtime::DevicePtr device_of_wrapped(const LaunchOptions& options,
                                     std::span<const compute::Argument> arguments) {
    runtime::DevicePtr device;
    for (const compute::Argument& argument : arguments) {
        const compute::View* view = view_in(argument);
        if (view != nullptr && view->wrapped_on()) {
            compute::require_usable_on(*view, device);
            device = view->wrapped_on();
            if (std::ranges::count(Internals::of(options.devices), device) == 0 &&
                !options.devices.empty()) {
                compute::require_usable_on(*view, Internals::of(options.devices.front()));
            }
        }
    }
    return device;
}

/// A device that was not asked for by its API stands for its hardware. So a native kernel goes to
/// that hardware's device in the kernel's own API, if there is one.
Device in_api_of(const compute::Kernel& kernel, const Device& device) {
    using Chosen = Internals::Chosen;
    const Chosen chosen = Internals::how_chosen(device);
    const hal::Description& given = Internals::of(device)->info();
    if (chosen == Chosen::by_name || chosen == Chosen::with_all || kernel.is_written_for(given)) {
        return device;
    }
    for (const runtime::DevicePtr& other : runtime::devices().all()) {
        if (kernel.is_written_for(other->info()) &&
            runtime::is_same_hardware(given, other->info())) {
            return Internals::wrap(std::vector{other}, chosen).front();
        }
    }
    return device;
}

runtime::Candidates candidates_among(const compute::Kernel& kernel, std::span<const Device> devices,
                                     Policy policy) {
    base::SmallVector<Device> in_its_api;
    for (const Device& device : devices) {
        in_its_api.push_back(in_api_of(kernel, device));
    }
    return api::candidates_among({in_its_api.data(), in_its_api.size()}, policy);
}

runtime::Candidates candidates_for(const compute::Kernel& kernel, const LaunchOptions& options,
                                   std::span<const compute::Argument> arguments) {
    if (runtime::DevicePtr device = device_of_wrapped(options, arguments)) {
        return {.devices = {std::move(device)}};
    }
    if (!options.devices.empty()) {
        return candidates_among(kernel, options.devices, options.policy);
    }
    const std::vector<Device> selected = api::devices_from_environment();
    return selected.empty() ? runtime::best_or_fallback(last_device_of(arguments))
                            : candidates_among(kernel, selected, options.policy);
}

/// POLYGLAZE_DEVICE may select no device that takes the kernel, and a launch still go to one.
runtime::Candidates candidates_for_reflection(const compute::Kernel& kernel) {
    runtime::Candidates usual = candidates_for(kernel, {}, {});
    const auto takes_it = [&](const runtime::DevicePtr& device) {
        return kernel.is_written_for(device->info());
    };
    return std::ranges::any_of(usual.devices, takes_it) ? usual : runtime::best_or_fallback();
}

/// Runs `action`, and puts the kernel's name before the message of any error that lacks it.
template <class Action>
decltype(auto) with_name_in_errors(const compute::Kernel& kernel, const Action& action) {
    try {
        return action();
    } catch (const Error& error) {
        if (std::string_view(error.what()).starts_with(kernel.name() + ":")) {
            throw;
        }
        base::fail_within(kernel.name(), error);
    }
}

const compute::Kernel::Interface& reflect(const compute::Kernel& kernel) {
    if (kernel.kernel_interface() == nullptr) {
        with_name_in_errors(kernel, [&] {
            compute::interface_of(runtime::scheduler(), kernel, candidates_for_reflection(kernel));
        });
    }
    return *kernel.kernel_interface();
}

}  // namespace

compute::Argument Internals::of(const KernelArgument& argument) {
    const auto refer_to =
        []<class Value>(const Value& value) -> decltype(compute::Argument::value) {
        if constexpr (std::is_same_v<Value, Bytes>) {
            return value.span();
        } else if constexpr (std::is_same_v<Value, Buffer>) {
            return &of(value);
        } else if constexpr (std::is_same_v<Value, std::pair<Texture, Sampler>>) {
            return compute::TextureValue{&of(value.first.texels()), value.second};
        } else {
            return value;
        }
    };
    return {argument.name_, std::visit(refer_to, argument.value_)};
}

Kernel::Kernel(std::shared_ptr<const compute::Kernel> kernel) : kernel_(std::move(kernel)) {}

Kernel Kernel::from_glsl(std::string_view source, std::string_view name) {
    return Kernel(portable({std::string(source)}, name));
}

Kernel Kernel::from_spirv(std::span<const std::uint32_t> module, std::string_view entry_point,
                          std::string_view name) {
    return Kernel(portable({text_of(std::as_bytes(module)), true, std::string(entry_point)}, name));
}

Kernel Kernel::from_file(const std::filesystem::path& path, std::string_view entry_point) {
    std::string bytes = os::read_file(path, compiler::max_module_bytes);
    const bool is_spirv =
        bytes.starts_with("\x03\x02\x23\x07") || bytes.starts_with("\x07\x23\x02\x03");
    return Kernel(portable({std::move(bytes), is_spirv, std::string(entry_point)}, path.string()));
}

Kernel Kernel::from_opencl(std::string_view source, std::string_view entry_point,
                           std::string_view build_options) {
    return Kernel(native_kernel({Language::opencl_c, std::string(source), std::string(entry_point),
                                 std::string(build_options)},
                                entry_point));
}

Kernel Kernel::from_opencl_binary(const Bytes& binary, std::string_view entry_point,
                                  std::string_view build_options) {
    return Kernel(native_kernel({Language::opencl_binary, text_of(binary.span()),
                                 std::string(entry_point), std::string(build_options)},
                                entry_point));
}

Kernel Kernel::from_native_glsl(std::string_view source, std::string_view name) {
    return Kernel(native_kernel({Language::glsl, std::string(source)}, name));
}

Kernel Kernel::from_ptx(std::string_view source, std::string_view entry_point) {
    return Kernel(
        native_kernel({Language::ptx, std::string(source), std::string(entry_point)}, entry_point));
}

Kernel Kernel::specialize(const std::vector<KernelArgument>& constants) const {
    return Kernel(
        with_name_in_errors(*kernel_, [&] { return kernel_->specialize(unwrap(constants)); }));
}

const std::string& Kernel::name() const noexcept {
    return kernel_->name();
}

const std::vector<KernelParameter>& Kernel::parameters() const {
    return reflect(*kernel_).parameters;
}

std::optional<Extent> Kernel::group_size() const {
    const auto& [x, y, z] = reflect(*kernel_).group_size;
    return x == 0 ? std::nullopt : std::optional(Extent(x, y, z));
}

void Kernel::build(const Device& device) const {
    with_name_in_errors(*kernel_, [&] {
        kernel_->default_builds()->on(Internals::of(in_api_of(*kernel_, device)));
    });
}

Bytes Kernel::binary(const Device& device) const {
    return Bytes(with_name_in_errors(
        *kernel_, [&] { return kernel_->binary(Internals::of(in_api_of(*kernel_, device))); }));
}

Event Kernel::launch(const Extent& groups, std::span<const KernelArgument> arguments,
                     const LaunchOptions& options) const {
    const Arguments unwrapped = unwrap(arguments);
    compute::Launch launch{triple_of(groups), unwrapped};
    if (options.group_size) {
        launch.group_size = triple_of(*options.group_size);
    }
    launch.split = options.split ? &*options.split : nullptr;
    return Internals::wrap(with_name_in_errors(*kernel_, [&] {
        return compute::submit(runtime::scheduler(), *kernel_, launch,
                               candidates_for(*kernel_, options, unwrapped));
    }));
}

}  // namespace polyglaze
