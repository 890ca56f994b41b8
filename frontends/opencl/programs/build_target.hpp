#pragma once

#include "programs/build.hpp"

namespace polyglaze::icd {

/// A program's state on one of its devices. A virtual device has a build for each member, and can
/// run the program if any member can.
struct BuildTarget {
    struct MemberBuild {
        runtime::DevicePtr real;
        BuildPtr build;
    };

    /// For clCreateProgramWithBinary. Raises `CL_INVALID_BINARY` if no member takes the bytes.
    static BuildTarget of_binary(const Device& device, std::string_view bytes);

    /// `CL_SUCCESS` if any member's build has succeeded, or else the first member's error.
    cl_int outcome() const;

    cl_program_binary_type type() const;
    bool is_runnable() const;
    std::string log() const;

    /// Empty if there is no code.
    std::string binary() const;

    const Device* device = nullptr;
    cl_build_status status = CL_BUILD_NONE;
    std::string options;
    std::vector<MemberBuild> member_builds;
    std::vector<MemberBuild> loaded;  ///< Loaded from a binary. Each build starts from these.
};

std::vector<BuildTarget> unbuilt_targets(std::span<const Device* const> devices);

/// One build, compilation or link, for several targets.
struct BuildRequest {
    struct Inputs {
        std::vector<BuildPtr> builds;
        MacroNames hidden_macros;  ///< From a source.

        bool operator<(const Inputs& other) const {
            return std::tie(builds, hidden_macros) < std::tie(other.builds, other.hidden_macros);
        }
    };

    /// What a member of a target starts from. If this returns nothing, the member is left out.
    std::function<std::optional<Inputs>(const BuildTarget&, const runtime::DevicePtr&)> inputs;
    std::function<BuildPtr(runtime::Device&, const Inputs&)> make;
    std::string options;
};

/// Carries out the request, and stores the results in the targets. The real devices work in
/// parallel, and each only once for the same inputs, however many targets it is a member of.
///
/// If no member can build a source with its macros hidden, the source needs those extensions. It
/// is then built with them, for the members that have them.
void run_builds(const BuildRequest& request, std::span<BuildTarget> targets);

/// The build for `real`, or null unless there is one that has succeeded.
BuildPtr build_among(std::span<const BuildTarget::MemberBuild> member_builds,
                     const runtime::DevicePtr& real);

}  // namespace polyglaze::icd
