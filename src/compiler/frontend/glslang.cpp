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
#include "compiler/frontend/guard/macros.hpp"
#include "compiler/frontend/guard/shape.hpp"
#include "compiler/frontend/guard/tokens.hpp"
#include "compiler/limits.hpp"

namespace polyglaze::compiler {
namespace {

constexpr int glsl_version = 450;

/// Raises the first error of a log such as "ERROR: 0:12: 'x' : undeclared identifier". Later ones
/// mostly follow from it.
[[noreturn]] void fail_with_log(std::string_view log, std::string_view name) {
    constexpr std::string_view error_marker = "ERROR: ";
    std::string_view message = log;
    if (const std::size_t start = log.find(error_marker); start != std::string_view::npos) {
        message = log.substr(start + error_marker.size());
    }
    if (message.starts_with("0:")) {
        message = base::trim(message.substr(2, message.find('\n') - 2));
        if (message.ends_with("'\x80' : unexpected token")) {  // Its word for any byte past ASCII.
            base::fail(ErrorCode::invalid_filter,
                       "{}:{}: outside comments GLSL is ASCII; look for a no-break space, a dash "
                       "or a curly quote",
                       name, message.substr(0, message.find(':')));
        }
        if (message.ends_with("memory exhausted")) {  // Its parser's stack is full.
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

/// The shader keeps `text`, which must outlive it.
std::unique_ptr<glslang::TShader> make_shader(
    const char* const& text, EShLanguage stage,
    glslang::EShClient client = glslang::EShClientOpenGL) {
    static std::once_flag once;
    std::call_once(once, glslang::InitializeProcess);
    auto shader = std::make_unique<glslang::TShader>(stage);
    shader->setStrings(&text, 1);
    shader->setEnvInput(glslang::EShSourceGlsl, stage, client, 100);
    shader->setEnvClient(client, client == glslang::EShClientOpenGL ? glslang::EShTargetOpenGL_450
                                                                    : glslang::EShTargetVulkan_1_0);
    shader->setEnvTarget(glslang::EShTargetSpv, glslang::EShTargetSpv_1_0);
    shader->setAutoMapLocations(true);
    shader->setAutoMapBindings(true);
    return shader;
}

spirv::Words link_alone(glslang::TShader& shader, EShMessages rules, std::string_view name) {
    glslang::TProgram program;
    program.addShader(&shader);
    if (!program.link(rules)) {
        fail_with_log(program.getInfoLog(), name);
    }
    spirv::Words module;
    glslang::GlslangToSpv(*program.getIntermediate(shader.getStage()), module);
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

/// Runs one of the guard's checks, with the source's name in its complaint.
void measure(void (*check)(std::string_view), std::string_view text, std::string_view name) {
    try {
        check(text);
    } catch (const Error& error) {
        base::fail_within(name, error);
    }
}

struct Preprocessed {
    std::string text;  ///< As far as it got.
    std::optional<std::string> log_of_failure;
};

/// A user's source comes here once its macros have been measured, and before it is parsed.
Preprocessed preprocess_within_limits(const std::string& source, std::string_view name,
                                      glslang::EShClient client) {
    // It throws a length error at a word that runs up to a backslash.
    const std::string joined = with_lines_joined(source);
    const char* const text = joined.c_str();
    const auto shader = make_shader(text, EShLangCompute, client);
    glslang::TShader::ForbidIncluder no_includes;
    Preprocessed result;
    if (!shader->preprocess(GetDefaultResources(), glsl_version, ECoreProfile, false, false,
                            rules_for(client), &result.text, no_includes)) {
        result.log_of_failure = shader->getInfoLog();
    }
    measure(require_tame_shape, result.text, name);
    return result;
}

}  // namespace

std::string preprocess_glsl(const std::string& source, std::string_view name) {
    measure(require_tame_macros, source, name);
    auto [text, log_of_failure] = preprocess_within_limits(source, name, glslang::EShClientOpenGL);
    if (log_of_failure) {
        fail_with_log(*log_of_failure, name);
    }
    return std::move(text);
}

spirv::Words compile_glsl(const std::string& source, std::string_view name, Uncalled functions,
                          ShaderStage stage) {
    const auto rules = static_cast<EShMessages>(
        EShMsgSpvRules | (functions == Uncalled::keep ? EShMsgKeepUncalled : EShMsgDefault));
    const char* const text = source.c_str();
    const EShLanguage language = stage == ShaderStage::fragment ? EShLangFragment : EShLangCompute;
    const auto shader = make_shader(text, language);
    if (!shader->parse(GetDefaultResources(), glsl_version, false, rules)) {
        fail_with_log(shader->getInfoLog(), name);
    }
    return link_alone(*shader, rules, name);
}

/// Only OpenGL's dialect has uniforms outside blocks, and only Vulkan's has push constants. If both
/// refuse, the one that read farther is the one that was meant.
spirv::Words compile_compute_shader(const std::string& source, std::string_view name) {
    measure(require_tame_macros, source, name);
    const char* const text = source.c_str();
    // What a device allows is checked for that device.
    TBuiltInResource limits = *GetDefaultResources();
    limits.maxComputeWorkGroupSizeZ = limits.maxComputeWorkGroupSizeY = 1 << 16;
    limits.maxComputeWorkGroupSizeX = limits.maxAtomicCounterBindings = 1 << 16;
    std::string log;
    for (const auto client : {glslang::EShClientOpenGL, glslang::EShClientVulkan}) {
        preprocess_within_limits(source, name, client);
        const EShMessages rules = rules_for(client);
        const auto shader = make_shader(text, EShLangCompute, client);
        if (shader->parse(&limits, glsl_version, false, rules)) {
            return link_alone(*shader, rules, name);
        }
        if (log.empty() || line_of_first_error(shader->getInfoLog()) > line_of_first_error(log)) {
            log = shader->getInfoLog();
        }
    }
    if (log.find("'subgroup op' : requires SPIR-V 1.3") != std::string::npos) {
        base::fail(ErrorCode::unsupported, "{}:{}: subgroup operations are not supported", name,
                   line_of_first_error(log));
    }
    fail_with_log(log, name);
}

}  // namespace polyglaze::compiler
