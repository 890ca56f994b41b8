#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "hal/code_format.hpp"
#include "polyglaze/kernel_parameter.hpp"

// Kernels: the code that a driver is given, and the program that it builds from that code.

namespace polyglaze::hal {

/// What a program does with a buffer or a texture.
enum class Access : std::uint8_t { read, write, read_write };

struct ArgumentLayout {
    using Kind = KernelParameter::Kind;

    Kind kind = Kind::buffer;
    Access access = Access::read;
    std::uint64_t bytes = 0;  ///< The size of a value. 0 for other kinds, or if it is not known.

    static auto fields(auto& self) { return std::tie(self.kind, self.access, self.bytes); }
    bool operator==(const ArgumentLayout& other) const = default;
};

/// How a program is called. This is all that a driver needs to lay out the program's bindings
/// ahead of a launch, and to place barriers between launches.
struct ProgramLayout {
    /// In the order of a launch's arguments. Code from a foreign compiler may leave them out.
    std::vector<ArgumentLayout> arguments;

    /// The textures that it draws to. A program with none is a compute kernel.
    std::uint32_t targets = 0;

    bool draws() const { return targets > 0; }

    /// Whether it may write an argument of that kind.
    bool writes(ArgumentLayout::Kind kind) const;

    static auto fields(auto& self) { return std::tie(self.arguments, self.targets); }
    bool operator==(const ProgramLayout& other) const = default;
};

/// Code in a format that the device's description `accepts`.
struct ProgramSource {
    CodeFormat format{};
    std::string bytes;  ///< Text or binary, as the format says.
    ProgramLayout layout;
    std::string entry_point;
    std::string options;  ///< For the driver's compiler.

    /// Whether a user wrote it for this API. The driver then finds the layout by reflection.
    bool is_native = false;

    static auto fields(auto& self) {
        return std::tie(self.format, self.bytes, self.layout, self.entry_point, self.options,
                        self.is_native);
    }
};

/// What a driver reports about a native kernel.
struct Reflection {
    std::vector<KernelParameter> parameters;
    std::array<std::uint32_t, 3> group_size{};  ///< Zeros if the launch may choose.
    std::uint64_t shared_bytes = 0;             ///< Not counting those that arguments ask for.

    ProgramLayout layout() const;
};

/// One built kernel.
class Program {
public:
    explicit Program(ProgramLayout layout = {}) : layout_(std::move(layout)) {}
    virtual ~Program() = default;

    const ProgramLayout& layout() const { return layout_; }

    /// Returns the program as a `CodeFormat::driver_binary`, or nothing if the driver gives none.
    virtual std::string binary() = 0;

    /// Describes a native kernel. A program that was built from a binary may know less.
    virtual Reflection reflect() { return {}; }

private:
    ProgramLayout layout_;
};

}  // namespace polyglaze::hal
