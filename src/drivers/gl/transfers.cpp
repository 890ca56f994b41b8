#include "drivers/gl/transfers.hpp"

#include <cstring>
#include <vector>

#include "base/fail.hpp"

namespace polyglaze::gl {
namespace {

/// A texture is read back through a framebuffer.
constexpr GLbitfield transfer_barriers =
    GL_BUFFER_UPDATE_BARRIER_BIT | GL_TEXTURE_UPDATE_BARRIER_BIT | GL_FRAMEBUFFER_BARRIER_BIT;

/// Calls `move(offset on the device, offset on the host, bytes)` for each row, or once if the rows
/// have no gaps. Each call may cost a GPU a wait.
template <class Move>
void for_each_row(const hal::Region& region, const Move& move) {
    if (region.device_pitch == region.row_bytes && region.host_pitch == region.row_bytes) {
        move(static_cast<GLintptr>(region.offset), GLintptr{0},
             static_cast<GLsizeiptr>(region.rows * region.row_bytes));
        return;
    }
    for (std::uint64_t row = 0; row < region.rows; ++row) {
        move(static_cast<GLintptr>(region.offset + row * region.device_pitch),
             static_cast<GLintptr>(row * region.host_pitch),
             static_cast<GLsizeiptr>(region.row_bytes));
    }
}

enum class Direction { up, down };

void copy_with_staging(const Api& gl, State& state, const Transfer& transfer, Direction direction) {
    const bool up = direction == Direction::up;
    state.bind_buffer(up ? GL_COPY_READ_BUFFER : GL_COPY_WRITE_BUFFER, transfer.staged->buffer);
    state.bind_buffer(up ? GL_COPY_WRITE_BUFFER : GL_COPY_READ_BUFFER, transfer.device.name);
    for_each_row(transfer.region, [&](GLintptr device, GLintptr row, GLsizeiptr bytes) {
        const GLintptr host = row + static_cast<GLintptr>(transfer.staged->offset);
        gl.CopyBufferSubData(GL_COPY_READ_BUFFER, GL_COPY_WRITE_BUFFER, up ? host : device,
                             up ? device : host, bytes);
    });
}

void upload_buffer(const Api& gl, State& state, const Transfer& transfer, const std::byte* from) {
    state.bind_buffer(GL_COPY_WRITE_BUFFER, transfer.device.name);
    for_each_row(transfer.region, [&](GLintptr device, GLintptr host, GLsizeiptr bytes) {
        gl.BufferSubData(GL_COPY_WRITE_BUFFER, device, bytes, from + host);
    });
}

void download_buffer(const Api& gl, State& state, const Transfer& transfer, std::byte* to) {
    state.bind_buffer(GL_COPY_READ_BUFFER, transfer.device.name);
    for_each_row(transfer.region, [&](GLintptr device, GLintptr host, GLsizeiptr bytes) {
        const void* mapped = gl.MapBufferRange(GL_COPY_READ_BUFFER, device, bytes, GL_MAP_READ_BIT);
        if (mapped != nullptr) {
            std::memcpy(to + host, mapped, bytes);
        }
        if (mapped == nullptr || gl.UnmapBuffer(GL_COPY_READ_BUFFER) != GL_TRUE) {
            base::fail(ErrorCode::device_failed, "GL could not map a buffer");
        }
    });
}

/// A region of a texture. GL moves it in tight rows, with a number of channels that may differ from
/// the host's.
struct Texels {
    Texels(const Transfer& transfer, int moved_channels)
        : region(transfer.region),
          texel_bytes(transfer.device.texture.texel_bytes()),
          moved_bytes(moved_channels * sample_size(transfer.device.texture.type)),
          x(static_cast<GLint>(region.offset % transfer.device.texture.row_bytes() / texel_bytes)),
          y(static_cast<GLint>(region.offset / transfer.device.texture.row_bytes())),
          width(static_cast<GLsizei>(region.row_bytes / texel_bytes)),
          height(static_cast<GLsizei>(region.rows)) {}

    /// Returns zeroed space for the tight form, or none if GL can take the host's rows as they are.
    std::span<std::byte> scratch_in(const Session& session) const {
        const bool tight = region.rows == 1 || region.host_pitch == region.row_bytes;
        const bool direct = tight && moved_bytes == texel_bytes;
        session.scratch.assign(direct ? 0 : moved_bytes * width * height, std::byte{});
        return session.scratch;
    }

    /// Calls `copy(offset on the host, offset in the scratch)` for each texel.
    template <class Copy>
    void for_each(const Copy& copy) const {
        std::uint64_t moved = 0;
        for (std::uint64_t row = 0; row < region.rows; ++row) {
            for (std::uint64_t at = 0; at < region.row_bytes; at += texel_bytes) {
                copy(row * region.host_pitch + at, moved);
                moved += moved_bytes;
            }
        }
    }

    const hal::Region& region;
    std::uint64_t texel_bytes;
    std::uint64_t moved_bytes;
    GLint x;
    GLint y;
    GLsizei width;
    GLsizei height;
};

/// Keeps the scratch space for the next transfer, unless it is too large to hold on to.
void trim_scratch(const Session& session) {
    constexpr std::size_t largest_kept = 64 << 20;
    if (session.scratch.capacity() > largest_kept) {
        session.scratch = std::vector<std::byte>();
    }
}

void upload_texture(const Session& session, State& state, const Transfer& transfer,
                    const std::byte* from) {
    const TextureFormat& format = session.formats.format_for(transfer.device.texture);
    const Texels texels(transfer, format.upload_channels);
    const std::span<std::byte> scratch = texels.scratch_in(session);
    if (!scratch.empty()) {
        texels.for_each([&](std::uint64_t host, std::uint64_t moved) {
            std::memcpy(&scratch[moved], from + host, texels.texel_bytes);
        });
    }
    state.bind_texture(0, transfer.device.name);
    state.unpack_tightly();
    session.gl.TexSubImage2D(GL_TEXTURE_2D, 0, texels.x, texels.y, texels.width, texels.height,
                             format_of(format.upload_channels), format.type,
                             scratch.empty() ? from : scratch.data());
    trim_scratch(session);
}

void download_texture(const Session& session, State& state, const Transfer& transfer,
                      std::byte* to) {
    const TextureFormat& format = session.formats.format_for(transfer.device.texture);
    const Texels texels(transfer, format.read_channels);
    const std::span<std::byte> scratch = texels.scratch_in(session);
    std::optional<Attachments> attached;
    if (transfer.device.kind == NativeKind::gl_texture) {
        attached.emplace(session, state, std::span(&transfer.device.name, 1));
    }
    state.pack_tightly();
    session.gl.ReadPixels(texels.x, texels.y, texels.width, texels.height,
                          format_of(format.read_channels), format.type,
                          scratch.empty() ? to : scratch.data());
    if (!scratch.empty()) {
        texels.for_each([&](std::uint64_t host, std::uint64_t moved) {
            std::memcpy(to + host, &scratch[moved], texels.texel_bytes);
        });
    }
    trim_scratch(session);
}

}  // namespace

void upload(const Session& session, const Transfer& transfer, const std::byte* from) {
    session.follow_applications_shaders(transfer_barriers);
    State state(session.gl, session.owner);
    if (transfer.device.kind != NativeKind::gl_buffer) {
        upload_texture(session, state, transfer, from);
    } else if (transfer.staged) {
        copy_with_staging(session.gl, state, transfer, Direction::up);
    } else {
        upload_buffer(session.gl, state, transfer, from);
    }
}

void download(const Session& session, const Transfer& transfer, std::byte* to) {
    session.follow_applications_shaders(transfer_barriers);
    State state(session.gl, session.owner);
    if (transfer.device.kind != NativeKind::gl_buffer) {
        download_texture(session, state, transfer, to);
    } else if (transfer.staged) {
        copy_with_staging(session.gl, state, transfer, Direction::down);
    } else {
        download_buffer(session.gl, state, transfer, to);
    }
}

void copy_rows(const Session& session, GLuint to, GLuint from, const hal::RowCopy& rows) {
    session.follow_applications_shaders(GL_BUFFER_UPDATE_BARRIER_BIT);
    State state(session.gl, session.owner);
    state.bind_buffer(GL_COPY_READ_BUFFER, from);
    state.bind_buffer(GL_COPY_WRITE_BUFFER, to);
    for (std::uint64_t row = 0; row < rows.rows; ++row) {
        session.gl.CopyBufferSubData(
            GL_COPY_READ_BUFFER, GL_COPY_WRITE_BUFFER,
            static_cast<GLintptr>(rows.from.offset + row * rows.from.pitch),
            static_cast<GLintptr>(rows.to.offset + row * rows.to.pitch),
            static_cast<GLsizeiptr>(rows.row_bytes));
    }
}

}  // namespace polyglaze::gl
