#pragma once

#include <map>
#include <string>
#include <vector>

#include "compiler/frontend/filter/source.hpp"
#include "compiler/frontend/spirv/words.hpp"
#include "polyglaze/parameter.hpp"

// Finds a filter's uniforms and functions in its SPIR-V.

namespace polyglaze::compiler {

struct FunctionSignature {
    std::string result_type;
    std::vector<std::string> parameter_types;
    std::vector<std::string> parameter_names;
};

struct Declarations {
    std::vector<Parameter> uniforms;  ///< In the order of the source.
    std::multimap<std::string, FunctionSignature> functions;
};

/// Lists what a compiled filter declares, and refuses what a filter may not have.
Declarations reflect_filter(const spirv::Words& binary, const FilterSource& source);

}  // namespace polyglaze::compiler
