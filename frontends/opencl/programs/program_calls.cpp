// Making programs, and asking about them.

#include "base/text.hpp"
#include "dispatch/entry.hpp"
#include "programs/program.hpp"

namespace polyglaze::icd {
namespace {

cl_program create_from_source(cl_context handle, cl_uint count, const char** strings,
                              const std::size_t* lengths) {
    Context& context = Context::of(handle);
    require(count > 0 && strings != nullptr, CL_INVALID_VALUE);
    std::string source;
    for (cl_uint index = 0; index < count; ++index) {
        require(strings[index] != nullptr, CL_INVALID_VALUE);
        const bool has_length = lengths != nullptr && lengths[index] > 0;
        const std::string_view text =
            has_length ? std::string_view(strings[index], lengths[index]) : strings[index];
        source +=
            text.substr(0, text.find('\0'));  // Many programs count the terminator in the length.
    }
    return std::make_shared<Program>(context.shared_from_this(), std::move(source),
                                     unbuilt_targets(context.devices()))
        ->retain_handle();
}

cl_program create_from_binaries(cl_context handle, cl_uint count, const cl_device_id* devices,
                                const std::size_t* lengths, const unsigned char** binaries,
                                cl_int* statuses) {
    Context& context = Context::of(handle);
    require(count > 0 && devices != nullptr, CL_INVALID_VALUE);
    require(context.devices(count, devices).size() == count, CL_INVALID_DEVICE);
    require(lengths != nullptr && binaries != nullptr, CL_INVALID_VALUE);
    std::vector<BuildTarget> targets;
    cl_int failure = CL_SUCCESS;
    for (cl_uint index = 0; index < count; ++index) {
        cl_int status = CL_SUCCESS;
        try {
            require(lengths[index] > 0 && binaries[index] != nullptr, CL_INVALID_VALUE);
            const std::string_view bytes(reinterpret_cast<const char*>(binaries[index]),
                                         lengths[index]);
            targets.push_back(BuildTarget::of_binary(context.device(devices[index]), bytes));
        } catch (const opencl::StatusError& error) {
            failure = status = error.status();
        }
        if (statuses != nullptr) {
            statuses[index] = status;
        }
    }
    require_success(failure);
    return std::make_shared<Program>(context.shared_from_this(), std::nullopt, std::move(targets))
        ->retain_handle();
}

cl_program create_from_built_ins(cl_context context, cl_uint count, const cl_device_id* devices,
                                 const char* /*names*/) {
    Context::of(context).devices(count, devices);
    fail_with(CL_INVALID_VALUE);  // No device has built-in kernels.
}

InfoValue sizes_of_binaries(const Program& program) {
    std::vector<std::size_t> sizes;
    for (const BuildTarget& target : program.targets()) {
        sizes.push_back(target.binary().size());
    }
    return InfoValue::array<std::size_t>(sizes);
}

InfoValue program_info(const Program& program, cl_program_info what) {
    switch (what) {
        case CL_PROGRAM_REFERENCE_COUNT: return InfoValue::of<cl_uint>(program.references());
        case CL_PROGRAM_CONTEXT: return InfoValue::of<cl_context>(program.context()->handle());
        case CL_PROGRAM_NUM_DEVICES: return InfoValue::of<cl_uint>(program.devices().size());
        case CL_PROGRAM_DEVICES: return handles_of(program.devices());
        case CL_PROGRAM_SOURCE: return InfoValue::text(program.source().value_or(""));
        case CL_PROGRAM_BINARY_SIZES: return sizes_of_binaries(program);
        case CL_PROGRAM_NUM_KERNELS:
            return InfoValue::of<std::size_t>(program.kernel_names().size());
        case CL_PROGRAM_KERNEL_NAMES:
            return InfoValue::text(fmt::to_string(fmt::join(program.kernel_names(), ";")));
        default: fail_with(CL_INVALID_VALUE);
    }
}

/// CL_PROGRAM_BINARIES is the only query that writes through pointers which the application
/// provides.
void get_program_info(cl_program handle, cl_program_info what, std::size_t capacity, void* value,
                      std::size_t* size) {
    const Program& program = Program::of(handle);
    if (what != CL_PROGRAM_BINARIES) {
        program_info(program, what).copy_to(capacity, value, size);
        return;
    }
    const std::vector<BuildTarget> targets = program.targets();
    const std::size_t needed = targets.size() * sizeof(char*);
    require(value == nullptr || capacity >= needed, CL_INVALID_VALUE);
    for (std::size_t index = 0; value != nullptr && index < targets.size(); ++index) {
        if (char* const destination = static_cast<char**>(value)[index]) {
            std::ranges::copy(targets[index].binary(), destination);
        }
    }
    if (size != nullptr) {
        *size = needed;
    }
}

InfoValue build_info(cl_program program, cl_device_id device, cl_program_build_info what) {
    const BuildTarget target = Program::of(program).target(device);
    switch (what) {
        case CL_PROGRAM_BUILD_STATUS: return InfoValue::of<cl_build_status>(target.status);
        case CL_PROGRAM_BUILD_OPTIONS: return InfoValue::text(target.options);
        case CL_PROGRAM_BUILD_LOG: return InfoValue::text(target.log());
        case CL_PROGRAM_BINARY_TYPE: return InfoValue::of<cl_program_binary_type>(target.type());
        default: fail_with(CL_INVALID_VALUE);
    }
}

}  // namespace

void add_program_calls(cl_icd_dispatch& table) {
    POLYGLAZE_DISPATCH(clCreateProgramWithSource, create_from_source);
    POLYGLAZE_DISPATCH(clCreateProgramWithBinary, create_from_binaries);
    POLYGLAZE_DISPATCH(clCreateProgramWithBuiltInKernels, create_from_built_ins);
    POLYGLAZE_DISPATCH(clRetainProgram, Program::retain);
    POLYGLAZE_DISPATCH(clReleaseProgram, Program::release);
    POLYGLAZE_DISPATCH(clGetProgramInfo, get_program_info);
    POLYGLAZE_DISPATCH(clGetProgramBuildInfo, build_info);
}

}  // namespace polyglaze::icd
