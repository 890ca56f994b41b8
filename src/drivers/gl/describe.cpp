#include "drivers/gl/describe.hpp"

#include <algorithm>

#include "base/fail.hpp"
#include "base/text.hpp"
#include "drivers/gl/discovery.hpp"

namespace polyglaze::gl {
namespace {

constexpr GLenum dedicated_kibibytes_of_nvx = 0x9047;
constexpr GLenum device_uuid_of_ext = 0x9597;

/// GL does not tell how much memory there is, so without an extension tiles are sized for this.
constexpr std::uint64_t assumed_memory = std::uint64_t{2} << 30;

bool mentions(const std::string& text, std::initializer_list<std::string_view> words) {
    const std::string lower = base::lower_case(text);
    return std::ranges::any_of(
        words, [&](std::string_view word) { return lower.find(word) != std::string::npos; });
}

std::uint64_t limit_of(const Api& gl, GLenum name) {
    return static_cast<std::uint64_t>(std::max(gl.integer(name), 0));
}

/// Returns the memory of a discrete card, or 0 if the driver tells of none. Mesa's software drivers
/// answer with arbitrary numbers. An APU tells only its small share of the host's memory that is
/// set aside at boot, although it uses the rest too.
std::uint64_t dedicated_memory_of(const Api& gl, DeviceKind kind) {
    constexpr std::uint64_t smallest_card = std::uint64_t{1} << 30;
    if (kind == DeviceKind::cpu || !gl.has("GL_NVX_gpu_memory_info")) {
        return 0;
    }
    const std::uint64_t bytes = limit_of(gl, dedicated_kibibytes_of_nvx) << 10;
    return bytes < smallest_card ? 0 : bytes;
}

/// Chooses the dialect to generate. A device that only draws gets one without storage buffers,
/// since the back end uses those in any dialect that has them.
int glsl_version(const Api& gl, bool computes) {
    if (gl.es()) {
        if (computes) {
            return 10 * gl.version();
        }
        return gl.since(never, 30) ? 300 : 100;
    }
    if (gl.version() < 33) {
        return gl.version() < 30 ? 120 : 130 + 10 * (gl.version() - 30);
    }
    return computes ? 430 : std::min(10 * gl.version(), 400);
}

void require_full_floats(const Api& gl) {
    std::array<GLint, 2> range{};
    GLint bits = 0;
    gl.GetShaderPrecisionFormat(GL_FRAGMENT_SHADER, GL_HIGH_FLOAT, range.data(), &bits);
    if (bits < 23) {
        base::fail(ErrorCode::no_device,
                   "its fragment shaders have {} bits of precision, and filters need 23", bits);
    }
}

void describe_drawing(const Api& gl, const Formats& formats, hal::Description& device) {
    std::array<GLint, 2> viewport{};
    gl.GetIntegerv(GL_MAX_VIEWPORT_DIMS, viewport.data());
    device.limits.max_texture_edge =
        std::min({gl.integer(GL_MAX_TEXTURE_SIZE), viewport[0], viewport[1]});
    device.limits.max_allocation = std::min<std::uint64_t>(device.limits.memory / 2, 1 << 30);
    device.code.uniform_vectors = gl.es() ? limit_of(gl, GL_MAX_FRAGMENT_UNIFORM_VECTORS)
                                          : limit_of(gl, GL_MAX_FRAGMENT_UNIFORM_COMPONENTS) / 4;
    device.max_inputs = limit_of(gl, GL_MAX_TEXTURE_IMAGE_UNITS);
    device.max_targets = gl.DrawBuffers == nullptr ? 1 : limit_of(gl, GL_MAX_DRAW_BUFFERS);
    for (std::size_t type = 0; type < device.texture_types.size(); ++type) {
        device.texture_types.at(type) = formats.has(static_cast<SampleType>(type));
    }
}

/// Returns 0 unless compute shaders have all the subgroup operations that the back end writes.
std::uint32_t subgroup_size_of(const Api& gl) {
    constexpr GLenum size_of_khr = 0x9532;
    constexpr GLenum stages_of_khr = 0x9533;
    constexpr GLenum features_of_khr = 0x9534;
    constexpr GLint needed = 0x1d;  // Basic, arithmetic, ballot and shuffle.
    const bool has_all = gl.has("GL_KHR_shader_subgroup") &&
                         (gl.integer(stages_of_khr) & GL_COMPUTE_SHADER_BIT) != 0 &&
                         (gl.integer(features_of_khr) & needed) == needed;
    return has_all ? gl.integer(size_of_khr) : 0;
}

void describe_computing(const Api& gl, hal::Description& device) {
    device.limits.subgroup_size = subgroup_size_of(gl);
    device.code.capabilities.int64 = gl.has("GL_ARB_gpu_shader_int64");
    device.code.capabilities.halves = !gl.es() && gl.has("GL_NV_gpu_shader5");
    GLint64 block_bytes = 0;
    gl.GetInteger64v(GL_MAX_SHADER_STORAGE_BLOCK_SIZE, &block_bytes);
    device.limits.max_allocation = std::min<std::uint64_t>(block_bytes, device.limits.memory);
    device.limits.shared_memory = limit_of(gl, GL_MAX_COMPUTE_SHARED_MEMORY_SIZE);
    device.limits.max_group_size = limit_of(gl, GL_MAX_COMPUTE_WORK_GROUP_INVOCATIONS);
    device.code.uniform_vectors =
        std::min(device.code.uniform_vectors, limit_of(gl, GL_MAX_COMPUTE_UNIFORM_COMPONENTS) / 4);
    // Even a block that is only read counts as an output resource.
    const std::uint64_t blocks = std::min({limit_of(gl, GL_MAX_SHADER_STORAGE_BUFFER_BINDINGS),
                                           limit_of(gl, GL_MAX_COMPUTE_SHADER_STORAGE_BLOCKS),
                                           limit_of(gl, GL_MAX_COMBINED_SHADER_OUTPUT_RESOURCES)});
    // The output takes one of the bindings, and so does the check for loops that were cut short.
    const std::uint64_t taken = device.max_loop_iterations != 0 ? 2 : 1;
    device.max_inputs = std::min(
        {device.max_inputs, limit_of(gl, GL_MAX_COMPUTE_TEXTURE_IMAGE_UNITS), blocks - taken});
    // NVIDIA's GL gives shaders far less of a multiprocessor's memory than its OpenCL does.
    device.preferred_shared_memory = 16 << 10;
    device.compiles_long_kernels_well = false;
    for (GLuint axis = 0; axis < 3; ++axis) {
        GLint limit = 0;
        gl.GetIntegeri_v(GL_MAX_COMPUTE_WORK_GROUP_SIZE, axis, &limit);
        device.max_group_shape.at(axis) = limit;
        gl.GetIntegeri_v(GL_MAX_COMPUTE_WORK_GROUP_COUNT, axis, &limit);
        device.max_groups.at(axis) = limit;
    }
}

std::string card_uuid(const Api& gl) {
    // Mesa lists the extension in older ES contexts too, but fails the call there.
    if (gl.GetUnsignedBytei_vEXT == nullptr || !gl.since(30, 32)) {
        return {};
    }
    std::array<GLubyte, 16> uuid{};
    gl.GetUnsignedBytei_vEXT(device_uuid_of_ext, 0, uuid.data());
    return {uuid.begin(), uuid.end()};
}

bool chooses_compute(const Api& gl, GlDispatch dispatch) {
    const bool can = gl.DispatchCompute != nullptr;
    if (dispatch == GlDispatch::compute && !can) {
        base::fail(ErrorCode::no_device, "compute shaders need GL 4.3 or ES 3.1, and this is {}",
                   gl.text(GL_VERSION));
    }
    if (dispatch != GlDispatch::automatic) {
        return dispatch == GlDispatch::compute;
    }
    // Even with compute shaders, a fragment shader writes a destination texture. So it must be able
    // to read as many buffers as they can.
    return can && gl.integer(GL_MAX_FRAGMENT_SHADER_STORAGE_BLOCKS) >=
                      gl.integer(GL_MAX_COMPUTE_SHADER_STORAGE_BLOCKS);
}

}  // namespace

hal::Description describe(const Api& gl, const Formats& formats, GlDispatch dispatch) {
    const bool computes = chooses_compute(gl, dispatch);
    if (gl.es()) {
        require_full_floats(gl);
    }
    if (!computes && !formats.has(SampleType::u8)) {
        base::fail(ErrorCode::no_device, "it cannot draw to an RGBA texture");
    }
    const std::string renderer = gl.text(GL_RENDERER);

    hal::Description device;
    device.api = computes ? compute_api : fragment_api;
    device.name = fmt::format("{}, OpenGL {}{}.{}", renderer, gl.es() ? "ES " : "",
                              gl.version() / 10, gl.version() % 10);
    device.vendor = gl.text(GL_VENDOR);
    device.driver = gl.text(GL_VERSION);
    device.kind = mentions(renderer, {"llvmpipe", "softpipe", "swiftshader", "software"})
                      ? DeviceKind::cpu
                      : DeviceKind::gpu;
    device.family = fmt::format("{} {}", device.api, gl.es() ? "ES" : "desktop");
    device.uuid = card_uuid(gl);
    device.has_buffers = computes;
    device.code = {hal::CodeFormat::glsl, glsl_version(gl, computes), gl.es()};
    device.max_loop_iterations = mentions(renderer, {"llvmpipe"}) ? 65'535 : 0;
    device.uploads_read_early = true;  // GL copies from ordinary memory during the call.

    DeviceLimits& limits = device.limits;
    const std::uint64_t dedicated_memory = dedicated_memory_of(gl, device.kind);
    limits.memory = dedicated_memory == 0 ? assumed_memory : dedicated_memory;
    limits.unified_memory = dedicated_memory == 0;
    limits.doubles = gl.since(40, never);
    limits.bit_operations = gl.since(33, 30);
    describe_drawing(gl, formats, device);
    if (computes) {
        describe_computing(gl, device);
    }
    return device;
}

}  // namespace polyglaze::gl
