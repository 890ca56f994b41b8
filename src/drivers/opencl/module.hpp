#pragma once

#include <span>

#include "drivers/opencl/api.hpp"
#include "drivers/opencl/quirks/compiler_folder.hpp"

// Compiling, linking and loading OpenCL programs.

namespace polyglaze::opencl {

/// A `cl_program` on one device: a source, an object, a library or an executable. Copies share it.
///
/// `link`, `build` and `compile` return a status that blames the source or the options, so that the
/// caller can read the log. They raise an error for any other failure.
class Module {
public:
    struct Header {
        std::string name;
        std::string text;
    };

    static Module from_source(const Context& context, cl_device_id device, const std::string& text);
    static Module from_binary(const Context& context, cl_device_id device, std::string_view bytes);

    /// If linking fails, some drivers give a null module, which has no log.
    static std::pair<Module, cl_int> link(std::span<const Module> inputs,
                                          const std::string& options);

    cl_int build(const std::string& options);
    void build_or_fail(const std::string& options);  ///< Raises `build_failed`, with the log.
    cl_int compile(const std::string& options, std::span<const Header> headers);

    std::string log() const;

    /// Returns the binary for this device, or nothing if the driver gives none.
    std::string binary() const;

    const ProgramHandle& handle() const { return program_; }
    cl_device_id device() const { return device_; }
    Context context() const;
    const CompilerFolder& compiler_folder() const { return folder_; }

private:
    Module(ProgramHandle program, cl_device_id device, CompilerFolder folder)
        : program_(std::move(program)), device_(device), folder_(std::move(folder)) {}

    ProgramHandle program_;
    cl_device_id device_;
    CompilerFolder folder_;
};

}  // namespace polyglaze::opencl
