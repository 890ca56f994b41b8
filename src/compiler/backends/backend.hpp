#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "compiler/backends/kernel_code.hpp"
#include "compiler/passes/legalize.hpp"
#include "hal/description.hpp"

// A back end turns the IR into one format of code. To add one, implement `Backend` in a folder
// beside this file, and add it to the list in registry.cpp.

namespace polyglaze::compiler {

/// An imaginary device, for which `polyglaze compile --target NAME` prints code.
struct ExampleDevice {
    std::string_view name;
    hal::Description description;
};

/// A back end has no state, and any thread may call it. The device need not be present.
class Backend {
public:
    virtual ~Backend() = default;

    /// The back end serves the devices whose `code.format` is this.
    virtual hal::CodeFormat format() const = 0;

    /// What `write` can express for the device. Legalization removes the rest from a program.
    virtual ir::Features features(const hal::Description& device) const = 0;

    /// For cache keys: bytes that hold all that `features` and `write` read of the description.
    virtual std::string identity(const hal::Description& device) const = 0;

    /// Writes a program that has been through `ir::optimize`. Raises `unsupported` or
    /// `limit_exceeded`, with the reason, if the device's language cannot express it.
    virtual KernelCode write(const ir::Program& program, const hal::Description& device) const = 0;

    /// What `write` gave, for people to read. A back end for a binary format disassembles it.
    virtual std::string listing(const KernelCode& code) const { return code.bytes; }

    /// What starts a comment line in a listing.
    virtual std::string_view comment_marker() const { return "//"; }

    /// A typical device for each kind of code that it writes.
    virtual std::vector<ExampleDevice> example_devices() const = 0;
};

}  // namespace polyglaze::compiler
