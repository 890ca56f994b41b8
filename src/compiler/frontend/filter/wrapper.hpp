#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "compiler/frontend/filter/outline.hpp"
#include "compiler/frontend/filter/source.hpp"
#include "compiler/frontend/glslang.hpp"

namespace polyglaze::compiler {

/// Makes whole shaders of a filter, by putting declarations before the user's text and a `main`
/// after it. Line numbers stay the user's.
class Wrapper {
public:
    Wrapper(const FilterSource& source, const Outline& outline)
        : source_(source), outline_(outline), filter_(outline.filter) {}

    /// Everything that the filter declares, with nothing called.
    spirv::Words compile_declarations() const;

    /// The filter with `code` after it, which defines `main`.
    spirv::Words compile_with(std::string_view code) const;

    spirv::Words compile_stage(const Step& step) const;

    /// What a stage's `mainColor` or `mainPixel` is called in the shaders.
    std::string entry_point(const Step& step, std::string_view function) const;

private:
    std::string declarations(const Stage& stage) const;
    std::string parameter_companions() const;
    std::string users_text() const;

    const FilterSource& source_;
    const Outline& outline_;
    const FilterDescription& filter_;
};

}  // namespace polyglaze::compiler
