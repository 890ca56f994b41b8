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

/// What a kernel's parameter is given, by name. A plain value.
class KernelArgument {
public:
    /// It is converted to the parameter's type, which must be able to hold it.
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
    /// The devices that may run it. If empty: the selection in POLYGLAZE_DEVICE, else the device
    /// that holds its buffers, else the best device that can run it.
    std::vector<Device> devices = {};

    Policy policy = Policy::balanced;

    /// For OpenCL kernels that do not declare theirs. With none at all, the launch counts
    /// invocations, and the driver groups them.
    std::optional<Extent> group_size = {};

    /// Without one, the whole launch goes to one of the devices.
    std::optional<Split> split = {};
};

/// A general compute kernel. It is built for a device when it is first needed there. It is
/// immutable, and copies are cheap; any number of threads may launch one at once.
class POLYGLAZE_API Kernel {
public:
    // Portable kernels, which run on OpenCL and gl-compute devices alike. `name` is for messages.

    static Kernel from_glsl(std::string_view source, std::string_view name = "kernel");

    /// The entry point may be left out if there is just one.
    static Kernel from_spirv(std::span<const std::uint32_t> module,
                             std::string_view entry_point = {}, std::string_view name = "kernel");

    /// A file of GLSL or of SPIR-V, whatever it is called.
    static Kernel from_file(const std::filesystem::path& path, std::string_view entry_point = {});

    // Native kernels, which go to the driver as they are. Devices of other APIs decline them.

    static Kernel from_opencl(std::string_view source, std::string_view entry_point,
                              std::string_view build_options = {});

    /// SPIR 1.2, or what a driver gave as a program's binary.
    static Kernel from_opencl_binary(const Bytes& binary, std::string_view entry_point,
                                     std::string_view build_options = {});

    static Kernel from_native_glsl(std::string_view source, std::string_view name = "kernel");

    /// A portable kernel with other values for some of its specialization constants.
    [[nodiscard]] Kernel specialize(const std::vector<KernelArgument>& constants) const;

    const std::string& name() const noexcept;

    // Only a driver can tell these of a native kernel, so they may build it for some device.

    const std::vector<KernelParameter>& parameters() const;
    std::optional<Extent> group_size() const;

    /// Builds it for the device now, or raises the reason why it cannot run there. A portable
    /// kernel is built again for arguments of another form, such as textures of another format.
    void build(const Device& device) const;

    /// What `from_opencl_binary` takes, for a native OpenCL kernel. Only the same driver reads it.
    Bytes binary(const Device& device) const;

    /// Queues so many work groups. Wrong arguments, and a kernel that none of the devices can run,
    /// are refused here. A later failure reaches the event, and whoever reads the results.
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
