#pragma once

#include <array>
#include <memory>
#include <string>
#include <vector>

#include "compute/arguments.hpp"
#include "compute/kernel_builds.hpp"

// Users' compute kernels: the interface that portable and native ones share. A portable kernel goes
// through our compiler and runs on any device. A native one goes to one API's driver unchanged.

namespace polyglaze::compute {

using GroupSize = std::array<std::uint32_t, 3>;
using Events = base::SmallVector<runtime::Event, 1>;

/// A kernel with its arguments checked and packed, for any device. Immutable once it is made.
class Call {
public:
    virtual ~Call() = default;

    /// Queues one `part` of a grid of `all` work groups. `resources.memory` corresponds to
    /// `Operands::accesses`.
    virtual hal::FencePtr issue(const runtime::Resources& resources, const hal::Grid& part,
                                const Triple& all) const = 0;

    std::shared_ptr<KernelBuilds> builds;
    std::uint64_t local_bytes = 0;  ///< The shared memory that its arguments ask for.
};

/// The buffers and textures of a launch. If the kernel cannot address a view as it is, the view is
/// copied to a packed temporary before the launch, and back afterward if it is written.
class Operands {
public:
    explicit Operands(runtime::Scheduler& scheduler) : scheduler_(scheduler) {}

    /// Adds a view, and returns the range of its buffer that the kernel gets. The kernel can take
    /// offsets that are multiples of `alignment`. An alignment of 0 means that it takes no offset.
    runtime::Range add(std::size_t formal, const View& view, bool written, std::uint64_t alignment);

    void add_texture(std::size_t formal, const View& texels, bool written);

    /// Adds a new buffer with these contents.
    void add_bytes(std::size_t formal, std::span<const std::byte> bytes);

    /// Submits the copies from the written temporaries to their views, and appends their events.
    void copy_back(Events& events) const;

    std::vector<runtime::Access> accesses;
    base::SmallVector<std::size_t, 8> formals;  ///< For each access, its formal's index.

private:
    struct WrittenTemporary {
        View original;
        View temporary;
    };

    runtime::Scheduler& scheduler_;
    std::vector<WrittenTemporary> written_;
};

/// A user's kernel. Immutable, and safe from any thread.
class Kernel {
public:
    struct Interface {
        std::vector<compiler::Formal> formals;
        std::vector<KernelParameter> parameters;  ///< The formals' parameters, for the public API.
        GroupSize group_size{};                   ///< Zeros if the launch may choose.

        Interface(std::vector<compiler::Formal> all, const GroupSize& size);
    };

    /// Whether the kernel's grid can be launched in parts.
    enum class Splitting {
        never,
        global_ids_only,  ///< A part sees the whole grid's global ids, but its own group ids.
        transparent,      ///< A part sees every id and size of the whole grid.
    };

    Kernel(std::string name, Splitting splitting) : name_(std::move(name)), splitting_(splitting) {}
    virtual ~Kernel() = default;

    const std::string& name() const { return name_; }
    Splitting splitting() const { return splitting_; }

    /// The kernel's parameters. Only a driver can tell those of a native kernel, so for one this
    /// is null until it has been built for some device.
    virtual const Interface* kernel_interface() const = 0;

    /// False for a native kernel and a device of another API.
    virtual bool is_written_for(const hal::Description& /*device*/) const { return true; }

    /// The builds of the variant that ordinary arguments need.
    virtual std::shared_ptr<KernelBuilds> default_builds() const = 0;

    /// Checks and packs the `arguments`, which come from `match`, and adds their buffers to
    /// `operands`.
    virtual std::shared_ptr<const Call> bind(std::span<const Argument* const> arguments,
                                             Operands& operands) const = 0;

    // These raise `invalid_argument` unless overridden.

    virtual std::shared_ptr<const Kernel> specialize(std::span<const Argument> constants) const;
    virtual std::string binary(const runtime::DevicePtr& device) const;

private:
    std::string name_;
    Splitting splitting_;
};

using KernelPtr = std::shared_ptr<const Kernel>;

}  // namespace polyglaze::compute
