#pragma once

#include <cstdint>
#include <filesystem>
#include <initializer_list>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <variant>
#include <vector>

#include "polyglaze/buffer.hpp"
#include "polyglaze/device.hpp"
#include "polyglaze/event.hpp"
#include "polyglaze/export.hpp"
#include "polyglaze/kernel_parameter.hpp"
#include "polyglaze/policy.hpp"
#include "polyglaze/split.hpp"

namespace polyglaze {

namespace compute {
class Kernel;
}

/// The value of a kernel's parameter, by name. A plain value.
class KernelArgument {
public:
    /// The number is converted to the parameter's type, which must be able to hold it.
    template <class Number>
        requires std::is_arithmetic_v<Number>
    KernelArgument(std::string name, Number number)
        : name_(std::move(name)), value_(Scalar(number)) {}

    /// The components of a vector, a matrix (by columns) or an array.
    KernelArgument(std::string name, std::initializer_list<double> numbers)
        : name_(std::move(name)), value_(std::vector<double>(numbers)) {}
    KernelArgument(std::string name, std::vector<double> numbers)
        : name_(std::move(name)), value_(std::move(numbers)) {}

    KernelArgument(std::string name, Bytes bytes)
        : name_(std::move(name)), value_(std::move(bytes)) {}
    KernelArgument(std::string name, Buffer buffer)
        : name_(std::move(name)), value_(std::move(buffer)) {}
    KernelArgument(std::string name, Texture texture, const Sampler& sampler = {})
        : name_(std::move(name)), value_(std::pair(std::move(texture), sampler)) {}
    KernelArgument(std::string name, const Sampler& sampler)
        : name_(std::move(name)), value_(sampler) {}
    KernelArgument(std::string name, const LocalMemory& memory)
        : name_(std::move(name)), value_(memory) {}

private:
    friend struct Internals;

    std::string name_;
    std::variant<Scalar, std::vector<double>, Bytes, Buffer, std::pair<Texture, Sampler>, Sampler,
                 LocalMemory>
        value_;
};

/// A plain value. Later releases may add fields at the end.
struct LaunchOptions {
    /// The devices that may run the launch. If empty: the selection in POLYGLAZE_DEVICE, else the
    /// device that holds the buffers, else the best device that can run the kernel.
    std::vector<Device> devices = {};

    Policy policy = Policy::balanced;

    /// The work group size, for kernels in OpenCL C or PTX that do not declare one. If neither
    /// gives a size, the launch counts invocations instead of groups, and the driver chooses the
    /// size.
    std::optional<Extent> group_size = {};

    /// Lets several devices share the launch. Without it, one of them runs the whole launch.
    std::optional<Split> split = {};
};

/// A general compute kernel. It is built for a device when it is first needed there. It is
/// immutable, and copies are cheap; any number of threads may launch one at once.
class POLYGLAZE_API Kernel {
public:
    // Portable kernels, which run on every device that has buffers. `name` is for messages.

    static Kernel from_glsl(std::string_view source, std::string_view name = "kernel");

    /// The entry point may be left out if there is just one.
    static Kernel from_spirv(std::span<const std::uint32_t> module,
                             std::string_view entry_point = {}, std::string_view name = "kernel");

    /// Loads a file of GLSL or SPIR-V. The contents, not the extension, tell which.
    static Kernel from_file(const std::filesystem::path& path, std::string_view entry_point = {});

    // Native kernels, which are passed to the driver unchanged. Devices of other APIs decline them.

    static Kernel from_opencl(std::string_view source, std::string_view entry_point,
                              std::string_view build_options = {});

    /// From SPIR 1.2, or from a program binary that a driver returned.
    static Kernel from_opencl_binary(const Bytes& binary, std::string_view entry_point,
                                     std::string_view build_options = {});

    static Kernel from_native_glsl(std::string_view source, std::string_view name = "kernel");

    /// For CUDA devices. The entry point has its name as in the PTX, where C++ names are mangled.
    static Kernel from_ptx(std::string_view source, std::string_view entry_point);

    /// A copy of a portable kernel, with other values for some of its specialization constants.
    [[nodiscard]] Kernel specialize(const std::vector<KernelArgument>& constants) const;

    const std::string& name() const noexcept;

    // For a native kernel only a driver knows the answers, so these two may build it for some
    // device.

    const std::vector<KernelParameter>& parameters() const;
    std::optional<Extent> group_size() const;

    /// Builds the kernel for the device now, or raises the reason why it cannot run there. A
    /// portable kernel is built again for arguments of another form, such as textures of another
    /// format.
    void build(const Device& device) const;

    /// A native OpenCL kernel's binary, for `from_opencl_binary`. Only the same driver can load it.
    Bytes binary(const Device& device) const;

    /// Queues `groups` work groups. Wrong arguments, and a kernel that none of the devices can run,
    /// are refused here. A later failure is raised by the event, and by reading the results.
    Event launch(const Extent& groups, std::span<const KernelArgument> arguments,
                 const LaunchOptions& options = {}) const;

    Event launch(const Extent& groups, std::initializer_list<KernelArgument> arguments,
                 const LaunchOptions& options = {}) const {
        return launch(groups, std::span(arguments), options);
    }

private:
    explicit Kernel(std::shared_ptr<const compute::Kernel> kernel);

    std::shared_ptr<const compute::Kernel> kernel_;
};

}  // namespace polyglaze
