#pragma once

#include <map>
#include <string>

#include "compiler/backends/glsl/syntax.hpp"
#include "compiler/backends/kernel_code.hpp"
#include "compiler/backends/writing.hpp"

namespace polyglaze::compiler {

/// Decides how each of a program's arrays is represented in a shader, and declares it.
/// Argument number N is the storage buffer with the binding N, or the uniform `argumentN`.
class GlslArrays {
public:
    GlslArrays(const ir::Program& program, const Usage& usage, const GlslDialect& dialect);

    const KernelInterface& kernel_interface() const { return kernel_interface_; }
    const std::string& globals() const { return globals_; }
    const std::string& locals() const { return locals_; }

    static std::string name_of(std::uint32_t index);

    /// The size of the GLSL vectors that the array is declared with, or 1.
    std::size_t scalars_per_element(std::uint32_t index) const;

    /// Whether the dialect cannot index the array at run time. Such accesses then go through the
    /// functions `NAME_get` and `NAME_set`.
    bool needs_select_chain(std::uint32_t index) const;

    /// The arrays that are part of a block of uniforms or of the table, and so have no name in
    /// GLSL.
    const std::map<std::uint32_t, KernelInterface::Uniform>& uniforms() const { return uniforms_; }

private:
    void declare(std::uint32_t index, const Usage::ArrayUse& use);
    void declare_with_select_chain(std::uint32_t index);
    void declare_buffer(std::string_view name, std::string_view type, bool written,
                        ir::Sharing sharing = ir::Sharing::none);
    void declare_texture(std::string_view name);
    void declare_constant(std::uint32_t index);
    void declare_target(std::uint32_t index);
    void place_uniform(std::uint32_t index, const Usage::ArrayUse& use);
    void declare_table();
    void declare_blocks();

    const ir::Program& program_;
    const Usage& usage_;
    GlslDialect dialect_;
    GlslSyntax syntax_;
    KernelInterface kernel_interface_;
    std::map<std::uint32_t, KernelInterface::Uniform> uniforms_;
    std::size_t arguments_ = 0;
    std::string globals_;
    std::string locals_;
};

}  // namespace polyglaze::compiler
