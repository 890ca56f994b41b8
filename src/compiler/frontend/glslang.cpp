#include "compiler/frontend/glslang.hpp"

#include <glslang/Public/ResourceLimits.h>
#include <glslang/Public/ShaderLang.h>
#include <glslang/SPIRV/GlslangToSpv.h>

#include <charconv>
#include <memory>
#include <mutex>
#include <optional>

#include "base/fail.hpp"
#include "base/text.hpp"
#include "base/trace.hpp"
#include "compiler/frontend/guard/complexity.hpp"
#include "compiler/frontend/guard/macros.hpp"
#include "compiler/frontend/guard/tokens.hpp"
#include "compiler/limits.hpp"

namespace polyglaze::compiler {
namespace {

constexpr int glsl_version = 450;

/// Raises the first error of a log such as "ERROR: 0:12: 'x' : undeclared identifier". Later errors
/// are mostly consequences of the first.
[[noreturn]] void fail_with_log(std::string_view log, std::string_view name) {
    constexpr std::string_view error_marker = "ERROR: ";
    std::string_view message = log;
    if (const std::size_t start = log.find(error_marker); start != std::string_view::npos) {
        message = log.substr(start + error_marker.size());
    }
    if (message.starts_with("0:")) {
        message = base::trim(message.substr(2, message.find('\n') - 2));
        if (message.ends_with("'\x80' : unexpected token")) {  // Stands for any non-ASCII byte.
            base::fail(ErrorCode::invalid_filter,
                       "{}:{}: outside comments GLSL is ASCII; look for a no-break space, a dash "
                       "or a curly quote",
                       name, message.substr(0, message.find(':')));
        }
        if (message.ends_with("memory exhausted")) {  // The parser's stack is full.
            base::fail(ErrorCode::limit_exceeded,
                       "{}:{}: the code is nested too deeply, far past the limit of {} levels",
                       name, message.substr(0, message.find(':')), max_nesting);
        }
        base::fail(ErrorCode::invalid_filter, "{}:{}", name, message);
    }
    // The linker names the functions at fault on the lines that follow.
    std::string line;
    for (const std::string_view part : base::split(base::trim(message), '\n')) {
        line.append(" ").append(base::trim(part));
    }
    base::fail(ErrorCode::invalid_filter, "{}:{}", name, line);
}

void trace_glslang(base::Clock::time_point start) {
    base::trace().add_since("front end", "glslang", start);
}

/// The shader keeps `text`, which must outlive it.
std::unique_ptr<glslang::TShader> make_shader(
    const char* const& text, glslang::EShClient client = glslang::EShClientOpenGL,
    glslang::EShTargetLanguageVersion version = glslang::EShTargetSpv_1_0) {
    static std::once_flag once;
    std::call_once(once, glslang::InitializeProcess);
    auto shader = std::make_unique<glslang::TShader>(EShLangCompute);
    shader->setStrings(&text, 1);
    shader->setEnvInput(glslang::EShSourceGlsl, EShLangCompute, client, 100);
    shader->setEnvClient(client, client == glslang::EShClientOpenGL ? glslang::EShTargetOpenGL_450
                                                                    : glslang::EShTargetVulkan_1_1);
    shader->setEnvTarget(glslang::EShTargetSpv, version);
    shader->setAutoMapLocations(true);
    shader->setAutoMapBindings(true);
    return shader;
}

/// Finishes the compilation of a shader that has been parsed. The compilation began at `start`.
spirv::Words to_spirv(glslang::TShader& shader, EShMessages rules, std::string_view name,
                      base::Clock::time_point start) {
    glslang::TProgram program;
    program.addShader(&shader);
    if (!program.link(rules)) {
        fail_with_log(program.getInfoLog(), name);
    }
    spirv::Words module;
    glslang::GlslangToSpv(*program.getIntermediate(shader.getStage()), module);
    trace_glslang(start);
    return module;
}

int line_of_first_error(std::string_view log) {
    constexpr std::string_view marker = "ERROR: 0:";
    int line = 0;
    if (const std::size_t start = log.find(marker); start != std::string_view::npos) {
        std::from_chars(log.data() + start + marker.size(), log.data() + log.size(), line);
    }
    return line;
}

EShMessages rules_for(glslang::EShClient client) {
    return static_cast<EShMessages>(
        EShMsgSpvRules | (client == glslang::EShClientVulkan ? EShMsgVulkanRules : EShMsgDefault));
}

/// Runs one of the checks of guard/, and adds the source's name to its error.
void run_guard(void (*check)(std::string_view), std::string_view text, std::string_view name) {
    try {
        check(text);
    } catch (const Error& error) {
        base::fail_within(name, error);
    }
}

struct Preprocessed {
    std::string text;  ///< After a failure, as far as the preprocessor got.
    std::optional<std::string> error_log;
};

/// Preprocesses a source whose macros have been checked, and checks the result before it is parsed.
Preprocessed preprocess_within_limits(const std::string& source, std::string_view name,
                                      glslang::EShClient client) {
    const auto start = base::Clock::now();
    // glslang throws `length_error` at a word that ends in a line continuation.
    const std::string joined = with_lines_joined(source);
    const char* const text = joined.c_str();
    const auto shader = make_shader(text, client);
    glslang::TShader::ForbidIncluder no_includes;
    Preprocessed result;
    if (!shader->preprocess(GetDefaultResources(), glsl_version, ECoreProfile, false, false,
                            rules_for(client), &result.text, no_includes)) {
        result.error_log = shader->getInfoLog();
    }
    trace_glslang(start);
    run_guard(require_bounded_complexity, result.text, name);
    return result;
}

}  // namespace

std::string preprocess_glsl(const std::string& source, std::string_view name) {
    run_guard(require_bounded_macros, source, name);
    auto [text, error_log] = preprocess_within_limits(source, name, glslang::EShClientOpenGL);
    if (error_log) {
        fail_with_log(*error_log, name);
    }
    return std::move(text);
}

spirv::Words compile_glsl(const std::string& source, std::string_view name, Uncalled functions) {
    const auto rules = static_cast<EShMessages>(
        EShMsgSpvRules | (functions == Uncalled::keep ? EShMsgKeepUncalled : EShMsgDefault));
    const char* const text = source.c_str();
    const auto start = base::Clock::now();
    const auto shader = make_shader(text);
    if (!shader->parse(GetDefaultResources(), glsl_version, false, rules)) {
        fail_with_log(shader->getInfoLog(), name);
    }
    return to_spirv(*shader, rules, name, start);
}

/// Only OpenGL's dialect has uniforms outside blocks, and only Vulkan's has push constants. If both
/// fail, the error is taken from the dialect that got farther, as that is the one that was meant.
spirv::Words compile_compute_shader(const std::string& source, std::string_view name) {
    run_guard(require_bounded_macros, source, name);
    const char* const text = source.c_str();
    // These limits depend on the device, and are checked once the device is known.
    TBuiltInResource limits = *GetDefaultResources();
    limits.maxComputeWorkGroupSizeZ = limits.maxComputeWorkGroupSizeY = 1 << 16;
    limits.maxComputeWorkGroupSizeX = limits.maxAtomicCounterBindings = 1 << 16;
    std::string log;
    for (const auto client : {glslang::EShClientOpenGL, glslang::EShClientVulkan}) {
        preprocess_within_limits(source, name, client);
        const auto start = base::Clock::now();
        const EShMessages rules = rules_for(client);
        // Subgroup operations came with this version of SPIR-V.
        const auto shader = make_shader(text, client, glslang::EShTargetSpv_1_3);
        if (shader->parse(&limits, glsl_version, false, rules)) {
            return to_spirv(*shader, rules, name, start);
        }
        if (log.empty() || line_of_first_error(shader->getInfoLog()) > line_of_first_error(log)) {
            log = shader->getInfoLog();
        }
    }
    fail_with_log(log, name);
}

}  // namespace polyglaze::compiler
