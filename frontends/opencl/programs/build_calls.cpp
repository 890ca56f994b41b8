// Building, compiling and linking. Each is done within its call, even if that has a callback.

#include "dispatch/entry.hpp"
#include "programs/program.hpp"

namespace polyglaze::icd {
namespace {

using ProgramCallback = void(CL_CALLBACK*)(cl_program, void*);
using Inputs = BuildRequest::Inputs;

std::vector<const Device*> devices_to_work_on(const Program& program, cl_uint count,
                                              const cl_device_id* handles) {
    const std::vector<const Device*> named = program.context()->devices(count, handles);
    return count > 0 ? named : program.devices();
}

/// A program from source starts from no earlier build.
auto inputs_of_source(const std::string& source, const std::string& options) {
    return [&source, &options](const BuildTarget& target, const runtime::DevicePtr& real) {
        return Inputs{.hidden_macros = macros_to_hide(*target.device, *real, source, options)};
    };
}

std::optional<Inputs> loaded_input(const BuildTarget& target, const runtime::DevicePtr& real) {
    const BuildPtr loaded = build_among(target.loaded, real);
    return loaded ? std::optional(Inputs{.builds = {loaded}}) : std::nullopt;
}

void rebuild(Program& program, std::span<const Device* const> devices, const BuildRequest& request,
             ProgramCallback callback, void* user_data) {
    const std::shared_ptr<Program> kept = program.shared_from_this();
    const cl_int status = program.rebuild(devices, request);
    if (callback != nullptr) {
        callback(program.handle(), user_data);
    }
    require_success(status);
}

void build_program(cl_program handle, cl_uint count, const cl_device_id* devices,
                   const char* options, ProgramCallback callback, void* user_data) {
    Program& program = Program::of(handle);
    require_callback_for(user_data, callback);
    const std::vector<const Device*> chosen = devices_to_work_on(program, count, devices);
    BuildRequest request{.options = options ? options : ""};
    if (program.source()) {
        request.inputs = inputs_of_source(*program.source(), request.options);
        request.make = [&](runtime::Device& real, const Inputs& inputs) {
            return build_source(real, *program.source(), request.options, inputs.hidden_macros);
        };
    } else {
        require(!program.targets().front().loaded.empty(), CL_INVALID_OPERATION);  // It was linked.
        request.inputs = loaded_input;
        request.make = [&](runtime::Device& real, const Inputs& inputs) {
            return build_loaded(real, *inputs.builds.front(), request.options);
        };
    }
    rebuild(program, chosen, request, callback, user_data);
}

std::vector<opencl::Module::Header> headers_among(cl_uint count, const cl_program* programs,
                                                  const char** names) {
    require_list(count, programs);
    require_list(count, static_cast<const void*>(names));
    std::vector<opencl::Module::Header> headers;
    for (cl_uint index = 0; index < count; ++index) {
        const std::optional<std::string>& text = Program::of(programs[index]).source();
        require(names[index] != nullptr, CL_INVALID_VALUE);
        require(text.has_value(), CL_INVALID_OPERATION);
        headers.push_back({names[index], *text});
    }
    return headers;
}

void compile_program(cl_program handle, cl_uint count, const cl_device_id* devices,
                     const char* options, cl_uint header_count, const cl_program* header_programs,
                     const char** header_names, ProgramCallback callback, void* user_data) {
    Program& program = Program::of(handle);
    require_callback_for(user_data, callback);
    const std::vector<const Device*> chosen = devices_to_work_on(program, count, devices);
    const auto headers = headers_among(header_count, header_programs, header_names);
    require(program.source().has_value(), CL_INVALID_OPERATION);
    BuildRequest request{.options = options ? options : ""};
    request.inputs = inputs_of_source(*program.source(), request.options);
    request.make = [&](runtime::Device& real, const Inputs& inputs) {
        return compile_source(real, *program.source(), request.options, inputs.hidden_macros,
                              headers);
    };
    rebuild(program, chosen, request, callback, user_data);
}

/// The inputs of a link, for each device on which all of them have code.
using LinkInputs = std::map<const Device*, std::vector<BuildTarget>>;

LinkInputs link_inputs(const Context& context, std::span<const Device* const> devices,
                       std::span<const cl_program> programs) {
    LinkInputs inputs;
    for (cl_program handle : programs) {
        const Program& program = Program::of(handle);
        require(program.context().get() == &context, CL_INVALID_PROGRAM);
        for (const BuildTarget& target : program.targets()) {
            if (std::ranges::count(devices, target.device) == 0) {
                continue;
            }
            require(target.status != CL_BUILD_IN_PROGRESS, CL_INVALID_OPERATION);
            const cl_program_binary_type type = target.type();
            if (type != CL_PROGRAM_BINARY_TYPE_NONE && type != CL_PROGRAM_BINARY_TYPE_EXECUTABLE) {
                inputs[target.device].push_back(target);
            }
        }
    }
    const auto is_complete = [&](const auto& entry) {
        return entry.second.size() == programs.size();
    };
    require(!inputs.empty() && std::ranges::all_of(inputs, is_complete), CL_INVALID_OPERATION);
    return inputs;
}

std::optional<Inputs> builds_to_link(const LinkInputs& inputs, const BuildTarget& target,
                                     const runtime::DevicePtr& real) {
    const auto found = inputs.find(target.device);
    if (found == inputs.end()) {
        return std::nullopt;
    }
    std::vector<BuildPtr> builds;
    for (const BuildTarget& input : found->second) {
        builds.push_back(build_among(input.member_builds, real));
    }
    return std::ranges::count(builds, nullptr) == 0 ? std::optional(Inputs{builds}) : std::nullopt;
}

/// Unlike any other call, clLinkProgram can return both an object and an error, so that the log can
/// be read.
cl_program CL_API_CALL link_program(cl_context handle, cl_uint count, const cl_device_id* devices,
                                    const char* options, cl_uint input_count,
                                    const cl_program* programs, ProgramCallback callback,
                                    void* user_data, cl_int* status) {
    cl_program linked = nullptr;
    run_create_call("clLinkProgram", status, [&] {
        Context& context = Context::of(handle);
        require(input_count > 0 && programs != nullptr, CL_INVALID_VALUE);
        require_callback_for(user_data, callback);
        const std::vector<const Device*> named = context.devices(count, devices);
        const std::vector<const Device*>& chosen = count > 0 ? named : context.devices();
        const LinkInputs inputs = link_inputs(context, chosen, {programs, input_count});
        BuildRequest request{.options = options ? options : ""};
        request.inputs = std::bind_front(builds_to_link, std::cref(inputs));
        request.make = [&](runtime::Device& real, const Inputs& objects) {
            return link_builds(real, objects.builds, request.options);
        };
        const auto program = std::make_shared<Program>(context.shared_from_this(), std::nullopt,
                                                       unbuilt_targets(chosen));
        const cl_int outcome = program->rebuild(chosen, request);
        require(outcome == CL_SUCCESS || outcome == CL_LINK_PROGRAM_FAILURE, outcome);
        linked = program->retain_handle();
        if (callback != nullptr) {
            callback(linked, user_data);
        }
        require_success(outcome);
        return linked;
    });
    return linked;
}

}  // namespace

void add_build_calls(cl_icd_dispatch& table) {
    POLYGLAZE_DISPATCH(clBuildProgram, build_program);
    POLYGLAZE_DISPATCH(clCompileProgram, compile_program);
    table.clLinkProgram = link_program;
}

}  // namespace polyglaze::icd
