#pragma once

#include <array>
#include <memory>
#include <string>
#include <vector>

#include "compute/arguments.hpp"
#include "compute/kernel_builds.hpp"

// What portable and native kernels have in common.

namespace polyglaze::compute {

using GroupSize = std::array<std::uint32_t, 3>;
using Events = base::SmallVector<runtime::Event, 1>;

/// A kernel with its arguments checked and packed, for any device. Immutable once it is bound.
class Call {
public:
    virtual ~Call() = default;

    /// Queues a part of a grid of `all` work groups. The memory is that of `Operands::accesses`.
    virtual hal::FencePtr issue(const runtime::Resources& resources, const hal::Grid& part,
                                const Triple& all) const = 0;

    std::shared_ptr<KernelBuilds> builds;
    std::uint64_t local_bytes = 0;  ///< What its arguments ask of a work group's memory.
};

/// The buffers and textures of a launch. A view that the kernel cannot address as it is gets a
/// stand-in, with a copy before the launch and another after.
class Operands {
public:
    explicit Operands(runtime::Scheduler& scheduler) : scheduler_(scheduler) {}

    /// For a kernel that takes only offsets that are multiples of `alignment`, or with 0 none.
    /// Returns the bytes that it gets.
    runtime::Range add(std::size_t formal, const View& view, bool written, std::uint64_t alignment);

    void add_texture(std::size_t formal, const View& texels, bool written);
    void add_bytes(std::size_t formal, std::span<const std::byte> bytes);

    /// Adds the copies from the stand-ins that were written.
    void copy_back(Events& events) const;

    std::vector<runtime::Access> accesses;
    base::SmallVector<std::size_t, 8> formals;  ///< One for each access.

private:
    struct StandIn {
        View original;
        View twin;
    };

    runtime::Scheduler& scheduler_;
    std::vector<StandIn> written_;
};

/// Immutable, and safe from any thread.
class Kernel {
public:
    struct Interface {
        std::vector<compiler::Formal> formals;
        std::vector<KernelParameter> parameters;  ///< Those of the formals.
        GroupSize group_size{};                   ///< Zeros if the launch may choose.

        Interface(std::vector<compiler::Formal> all, const GroupSize& size);
    };

    /// How a grid can be launched in parts.
    enum class Parts {
        never,
        with_own_group_ids,  ///< Only the invocations' global ids are those of the whole.
        unnoticed,
    };

    Kernel(std::string name, Parts parts) : name_(std::move(name)), parts_(parts) {}
    virtual ~Kernel() = default;

    const std::string& name() const { return name_; }
    Parts parts() const { return parts_; }

    /// Null until it has been built for some device, if only a driver can tell.
    virtual const Interface* kernel_interface() const = 0;

    /// The code for the plainest arguments.
    virtual std::shared_ptr<KernelBuilds> default_builds() const = 0;

    /// `arguments` are what `match` gave.
    virtual std::shared_ptr<const Call> bind(std::span<const Argument* const> arguments,
                                             Operands& operands) const = 0;

    // These raise `invalid_argument` unless overridden.

    virtual std::shared_ptr<const Kernel> specialize(std::span<const Argument> constants) const;
    virtual std::string binary(const runtime::DevicePtr& device) const;

private:
    std::string name_;
    Parts parts_;
};

using KernelPtr = std::shared_ptr<const Kernel>;

}  // namespace polyglaze::compute
