#include "drivers/opencl/module.hpp"

#include <array>
#include <mutex>

#include "base/fail.hpp"
#include "base/immortal.hpp"
#include "base/text.hpp"
#include "drivers/opencl/describe.hpp"
#include "os/signal_guard.hpp"

namespace polyglaze::opencl {
namespace {

/// Returns the status if it is a success or blames the user's input, and raises an error otherwise.
cl_int check_build_status(cl_int status, std::string_view call) {
    constexpr std::array input_errors{CL_BUILD_PROGRAM_FAILURE,   CL_INVALID_BUILD_OPTIONS,
                                      CL_COMPILE_PROGRAM_FAILURE, CL_INVALID_COMPILER_OPTIONS,
                                      CL_LINK_PROGRAM_FAILURE,    CL_INVALID_LINKER_OPTIONS};
    if (std::ranges::count(input_errors, status) == 0) {
        check(status, call);
    }
    return status;
}

/// Adds an option that changes nothing but the binary's identity, so that identical CPU devices get
/// different binaries. See `hal::Description::duplicate_index`.
std::string with_duplicate_index(cl_device_id device, const std::string& options) {
    const unsigned number = duplicate_index(device);
    return number == 0 ? options : "-Dpgz_duplicate=" + std::to_string(number) + ' ' + options;
}

/// Lets PoCL give only one binary at a time. It takes 256 MiB of address space for each, and
/// crashes if it does not get them.
std::unique_lock<std::mutex> lock_for_binary(cl_device_id device) {
    static base::Immortal<std::mutex> mutex;
    return is_pocl(device) ? std::unique_lock(*mutex) : std::unique_lock<std::mutex>();
}

template <class Element>
Element* first_or_null(std::vector<Element>& elements) {
    return elements.empty() ? nullptr : elements.data();
}

}  // namespace

Module Module::from_source(const Context& context, cl_device_id device, const std::string& text) {
    const char* characters = text.c_str();
    return {create<ProgramHandle>("clCreateProgramWithSource", context->clCreateProgramWithSource,
                                  context.get(), 1, &characters, nullptr),
            device, CompilerFolder(device, text.size())};
}

Module Module::from_binary(const Context& context, cl_device_id device, std::string_view bytes) {
    CompilerFolder folder(device, bytes.size());
    folder.require_room();
    const os::SignalGuard guard;
    const auto* first = reinterpret_cast<const unsigned char*>(bytes.data());
    const std::size_t size = bytes.size();
    return {create<ProgramHandle>("clCreateProgramWithBinary", context->clCreateProgramWithBinary,
                                  context.get(), 1, &device, &size, &first, nullptr),
            device, std::move(folder)};
}

std::pair<Module, cl_int> Module::link(std::span<const Module> inputs, const std::string& options) {
    std::vector<cl_program> programs;
    for (const Module& input : inputs) {
        input.folder_.require_room();
        programs.push_back(input.program_.get());
    }
    const Context context = inputs.front().context();
    cl_device_id device = inputs.front().device_;
    const os::SignalGuard guard;
    cl_int status = CL_SUCCESS;
    // Given a string of options, even an empty one, PoCL forgets the kernels' parameters.
    const char* const given = options.empty() ? nullptr : options.c_str();
    ProgramHandle linked(context->clLinkProgram(context.get(), 1, &device, given, programs.size(),
                                                programs.data(), nullptr, nullptr, &status));
    return {Module(std::move(linked), device, inputs.front().folder_),
            check_build_status(status, "clLinkProgram")};
}

cl_int Module::build(const std::string& options) {
    folder_.require_room();
    const std::string all = with_duplicate_index(device_, options);
    const os::SignalGuard guard;
    return check_build_status(
        program_->clBuildProgram(program_.get(), 1, &device_, all.c_str(), nullptr, nullptr),
        "clBuildProgram");
}

void Module::build_or_fail(const std::string& options) {
    if (const cl_int status = build(options); status != CL_SUCCESS) {
        const std::string messages(base::trim(log()));
        // An empty log suggests a passing failure of the driver, which must not be cached as the
        // source's fault.
        if (messages.empty() && status == CL_BUILD_PROGRAM_FAILURE) {
            check(status, "clBuildProgram");
        }
        base::fail(ErrorCode::build_failed, "the driver refused the program ({}):\n{}",
                   status_name(status), messages);
    }
}

cl_int Module::compile(const std::string& options, std::span<const Header> headers) {
    folder_.require_room();
    std::vector<Module> sources;
    std::vector<cl_program> programs;
    std::vector<const char*> names;
    for (const Header& header : headers) {
        sources.push_back(from_source(context(), device_, header.text));
        programs.push_back(sources.back().program_.get());
        names.push_back(header.name.c_str());
    }
    const std::string all = with_duplicate_index(device_, options);
    const os::SignalGuard guard;
    return check_build_status(
        program_->clCompileProgram(program_.get(), 1, &device_, all.c_str(), headers.size(),
                                   first_or_null(programs), first_or_null(names), nullptr, nullptr),
        "clCompileProgram");
}

std::string Module::log() const {
    if (program_.get() == nullptr) {
        return {};
    }
    return query<std::string>(program_->clGetProgramBuildInfo, program_.get(), device_,
                              CL_PROGRAM_BUILD_LOG);
}

Context Module::context() const {
    return Context::retained(
        query<cl_context>(program_->clGetProgramInfo, program_.get(), CL_PROGRAM_CONTEXT));
}

std::string Module::binary() const {
    // PoCL generates its machine code only now.
    folder_.require_room();
    const std::unique_lock lock = lock_for_binary(device_);
    const os::SignalGuard guard;
    // OpenCL returns a binary for each device of the context. All but ours are empty.
    const auto sizes = query_array<std::size_t>(program_->clGetProgramInfo, program_.get(),
                                                CL_PROGRAM_BINARY_SIZES);
    std::vector<std::string> binaries(sizes.size());
    std::vector<char*> destinations;
    for (std::size_t i = 0; i < sizes.size(); ++i) {
        binaries[i].resize(sizes[i]);
        destinations.push_back(binaries[i].data());
    }
    const auto built = std::ranges::find(binaries, false, &std::string::empty);
    if (built == binaries.end()) {
        return {};
    }
    check(program_->clGetProgramInfo(program_.get(), CL_PROGRAM_BINARIES,
                                     destinations.size() * sizeof(char*), destinations.data(),
                                     nullptr),
          "clGetProgramInfo");
    return std::move(*built);
}

}  // namespace polyglaze::opencl
