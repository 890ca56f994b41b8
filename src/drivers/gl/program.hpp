#pragma once

#include "drivers/gl/context.hpp"
#include "drivers/gl/native_interface.hpp"
#include "drivers/gl/parameters.hpp"

namespace polyglaze::gl {

/// A compute shader, or a fragment shader with a vertex shader of ours. That one gives it the
/// varying `vec2 pgz_position`, which is `gl_FragCoord.xy` at a precision that ES 2 does not
/// promise.
class Program final : public hal::Program {
public:
    static std::unique_ptr<Program> build(const ContextPtr& context,
                                          const hal::ProgramSource& source);
    static std::unique_ptr<Program> load(const ContextPtr& context,
                                         const hal::ProgramSource& source);

    /// Takes over a name.
    Program(ContextPtr context, GLuint name, hal::ProgramLayout layout);

    /// The source, from a driver that gives no binaries. That still spares our own compiler.
    std::string binary() override;

    hal::Reflection reflect() override;

    /// What a queued command needs, and keeps.
    struct Linked {
        GLuint name;
        std::variant<Parameters, NativeInterface> interface;
    };

    const std::shared_ptr<const Linked>& linked() const { return linked_; }

private:
    using Linker = std::function<void(const Api&, GLuint)>;
    static std::unique_ptr<Program> make(const ContextPtr& context, bool is_native,
                                         const hal::ProgramLayout& layout, const Linker& link);

    Object object_;
    hal::ProgramSource source_;
    std::shared_ptr<const Linked> linked_;
};

}  // namespace polyglaze::gl
