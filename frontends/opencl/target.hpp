#pragma once

#include "build.hpp"

namespace polyglaze::icd {

/// A program's state on one of its devices. A virtual device has a build for each member, and can
/// run the program if any member can.
struct Target {
    struct Share {
        runtime::DevicePtr real;
        BuildPtr build;
    };

    /// For clCreateProgramWithBinary. Raises `CL_INVALID_BINARY` if no member takes the bytes.
    static Target of_binary(const Device& device, std::string_view bytes);

    /// That of a member that has succeeded, or else the first failure.
    cl_int outcome() const;

    cl_program_binary_type type() const;
    bool is_runnable() const;
    std::string log() const;

    /// Empty if there is no code.
    std::string binary() const;

    const Device* device = nullptr;
    cl_build_status status = CL_BUILD_NONE;
    std::string options;
    std::vector<Share> shares;
    std::vector<Share> loaded;  ///< From a binary. Each build starts from these.
};

std::vector<Target> fresh_targets(std::span<const Device* const> devices);

/// One build, compilation or link, for several targets.
struct Recipe {
    using Inputs = std::vector<BuildPtr>;

    /// What a member of a target starts from. With none, it is left out.
    std::function<std::optional<Inputs>(const Target&, const runtime::DevicePtr&)> inputs;
    std::function<BuildPtr(runtime::Device&, const Inputs&)> make;
    std::string options;
};

/// The real devices work side by side, each only once however many targets have it.
void follow(const Recipe& recipe, std::span<Target> targets);

/// That device's, if it has succeeded.
BuildPtr build_among(std::span<const Target::Share> shares, const runtime::DevicePtr& real);

}  // namespace polyglaze::icd
