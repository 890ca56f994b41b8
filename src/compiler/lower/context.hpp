#pragma once

#include <unordered_map>
#include <utility>

#include "compiler/dsl/math.hpp"
#include "compiler/frontend/spirv/definitions.hpp"
#include "compiler/ir/builder.hpp"

namespace polyglaze::compiler {

/// The state that all of lowering shares: the module that is read, the program that is written, and
/// the scalars that each SPIR-V value has become.
class Context {
public:
    explicit Context(const spirv::Module& module) : definitions(module) {}

    void define(spirv::Id id, ir::Values scalars) { values_[id] = std::move(scalars); }

    /// The scalars of a value that has been defined, or of a constant.
    const ir::Values& values(spirv::Id id) {
        const auto [entry, is_new] = values_.try_emplace(id);
        if (is_new) {
            for (const spirv::Constant& scalar : definitions.flatten(id)) {
                entry->second.push_back(builder.constant(scalar.type, scalar.bits));
            }
        }
        return entry->second;
    }

    /// An index of any integer type, as a word. One that no word holds stays out of range.
    ir::Value index(spirv::Id id) {
        const ir::Number given(builder, values(id)[0]);
        const bool is_wide = given.type() == ir::Scalar::i64;
        return resized(is_wide ? given.apply(ir::Op::umin, ~0U) : given, ir::Scalar::i32).value();
    }

    const spirv::Definitions definitions;
    ir::Builder builder;

private:
    std::unordered_map<spirv::Id, ir::Values> values_;
};

}  // namespace polyglaze::compiler
