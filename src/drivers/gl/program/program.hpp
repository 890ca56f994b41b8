#pragma once

#include <memory>
#include <variant>

#include "drivers/gl/context/context.hpp"
#include "drivers/gl/program/generated_interface.hpp"
#include "drivers/gl/program/native_interface.hpp"

// Building GL programs from GLSL or from the driver's binaries.

namespace polyglaze::gl {

/// What running a program needs. A queued command shares it, since it may outlive the `Program`.
struct LinkedProgram {
    GLuint name = 0;
    std::variant<GeneratedInterface, NativeInterface> inputs;
    bool writes_textures = false;  ///< Through images, as opposed to drawing.
};

/// A compute shader, or a fragment shader with a vertex shader of ours. The vertex shader supplies
/// the varying `vec2 pgz_position`. That is `gl_FragCoord.xy`, whose precision is too low in ES 2.
class Program final : public hal::Program {
public:
    static std::unique_ptr<Program> build(const ContextPtr& context,
                                          const hal::ProgramSource& source);

    Program(std::unique_ptr<Object> object, LinkedProgram linked, hal::ProgramSource source);

    /// If the driver gives no binaries, the result holds the GLSL. Caching that still spares a run
    /// of our own compiler.
    std::string binary() override;

    hal::Reflection reflect() override;

    const std::shared_ptr<const LinkedProgram>& linked() const { return linked_; }

private:
    std::unique_ptr<Object> object_;
    std::shared_ptr<const LinkedProgram> linked_;
    hal::ProgramSource source_;
};

}  // namespace polyglaze::gl
