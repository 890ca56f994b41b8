#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "compiler/frontend/filter/outline.hpp"
#include "compiler/frontend/filter/source.hpp"
#include "compiler/frontend/glslang.hpp"

namespace polyglaze::compiler {

/// Compiles a filter's text to SPIR-V, by putting declarations before it and a `main` after it.
/// Errors keep the user's line numbers.
class Wrapper {
public:
    Wrapper(const FilterSource& source, const Outline& outline)
        : source_(source), outline_(outline), filter_(outline.filter) {}

    /// A module with everything that the filter declares, for reflection. It calls nothing.
    spirv::Words compile_declarations() const;

    /// The filter followed by `code`, which must define `main`.
    spirv::Words compile_with(std::string_view code) const;

    /// A shader that computes one pixel of a stage, for `lower_stage`.
    spirv::Words compile_stage(const Step& step) const;

    /// The index of the stage's input that a sampler of such a shader stands for.
    static std::uint32_t input_of_sampler(std::string_view name);

    /// What a stage's `mainColor` or `mainPixel` is called in the shaders.
    std::string entry_point(const Step& step, std::string_view function) const;

private:
    std::string declarations(const Stage* stage) const;
    std::string parameter_companions() const;
    std::string user_text() const;

    const FilterSource& source_;
    const Outline& outline_;
    const FilterDescription& filter_;
};

}  // namespace polyglaze::compiler
