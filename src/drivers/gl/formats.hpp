#pragma once

#include <array>
#include <optional>

#include "drivers/gl/state.hpp"

// Choosing the format of a texture for each type of sample and number of channels.

namespace polyglaze::gl {

/// How a context stores and transfers texels of one type and number of channels.
struct TextureFormat {
    GLenum internal_format = 0;
    GLenum type = 0;

    // The channels that GL transfers. If they are more than the texels have, the host repacks.
    int upload_channels = 4;
    int read_channels = 4;
};

/// Returns GL's name for texels with this many channels.
GLenum format_of(int channels);

/// ES binds only immutable textures as images.
enum class Mutability { mutable_storage, immutable };

/// Gives the bound texture its storage, and the parameters that make it complete.
void define_texture(const Api& gl, const TextureFormat& format, GLsizei width, GLsizei height,
                    Mutability mutability = Mutability::mutable_storage);

/// The best format for each kind of texture. The version and the extensions suggest formats, and
/// each is then tested.
class Formats {
public:
    /// In our own context, it raises an error if a test lacks memory, since that says nothing about
    /// the format.
    Formats(const Api& gl, Owner owner);

    /// A context has a type with every number of channels, or not at all.
    bool has(SampleType type) const { return formats_of(type).back().has_value(); }

    const TextureFormat& format_for(const hal::Texture& texture) const;

private:
    using ByChannels = std::array<std::optional<TextureFormat>, 4>;

    const ByChannels& formats_of(SampleType type) const {
        return formats_.at(static_cast<std::size_t>(type));
    }

    std::array<ByChannels, 4> formats_;
};

}  // namespace polyglaze::gl
