#pragma once

#include <array>
#include <optional>

#include "drivers/gl/state.hpp"

namespace polyglaze::gl {

/// How a context holds texels of one type and channel count, and moves them.
struct Route {
    GLenum internal_format = 0;
    GLenum type = 0;
    int upload_channels = 4;  ///< If these are more than the texels have, the host repacks them.
    int read_channels = 4;
};

/// GL's name for texels with this many channels.
GLenum format_of(int channels);

/// ES binds only immutable textures as images.
enum class Mutability { mutable_storage, immutable };

/// Gives the bound texture its storage, and parameters with which it is complete.
void define_texture(const Api& gl, const Route& route, GLsizei width, GLsizei height,
                    Mutability mutability = Mutability::mutable_storage);

/// The best route for each kind of texture, found by the version and the extensions, and then
/// tried.
class Formats {
public:
    Formats(const Api& gl, Owner owner);

    /// A type is there with all channel counts, or with none.
    bool has(SampleType type) const { return routes_of(type).back().has_value(); }

    const Route& route(const hal::Texture& texture) const {
        return routes_of(texture.type).at(texture.channels - 1).value();
    }

private:
    using Routes = std::array<std::optional<Route>, 4>;

    const Routes& routes_of(SampleType type) const {
        return routes_.at(static_cast<std::size_t>(type));
    }

    std::array<Routes, 4> routes_;
};

}  // namespace polyglaze::gl
