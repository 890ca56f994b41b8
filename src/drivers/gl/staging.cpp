#include "drivers/gl/staging.hpp"

#include "base/fail.hpp"
#include "base/text.hpp"
#include "drivers/gl/memory.hpp"

namespace polyglaze::gl {

class Staging::Mapping final : public hal::Memory {
public:
    Mapping(std::shared_ptr<Staging> staging, ContextPtr context, std::byte* address, Extent extent)
        : staging_(std::move(staging)),
          buffer_(std::move(context), {NativeKind::gl_buffer, extent.buffer}),
          address_(address) {
        const std::scoped_lock lock(staging_->mutex_);
        staging_->buffers_[address] = extent;
    }

    ~Mapping() override {
        const std::scoped_lock lock(staging_->mutex_);
        staging_->buffers_.erase(address_);
    }

    Mapping(const Mapping&) = delete;
    Mapping& operator=(const Mapping&) = delete;

    std::byte* host_address() override { return address_; }

private:
    std::shared_ptr<Staging> staging_;
    gl::Memory buffer_;
    std::byte* address_;
};

std::unique_ptr<hal::Memory> Staging::allocate(const ContextPtr& context, std::uint64_t bytes) {
    std::unique_ptr<hal::Memory> mapping;
    context->call([&](const Session& session) {
        const Api& gl = session.gl;
        if (gl.BufferStorage == nullptr || session.owner != Owner::polyglaze) {
            return;
        }
        constexpr GLbitfield access =
            GL_MAP_READ_BIT | GL_MAP_WRITE_BIT | GL_MAP_PERSISTENT_BIT | GL_MAP_COHERENT_BIT;
        const auto size = static_cast<GLsizeiptr>(bytes);
        GLuint name = 0;
        gl.GenBuffers(1, &name);
        gl.BindBuffer(GL_COPY_WRITE_BUFFER, name);
        gl.BufferStorage(GL_COPY_WRITE_BUFFER, size, nullptr, access | GL_CLIENT_STORAGE_BIT);
        void* const address = gl.MapBufferRange(GL_COPY_WRITE_BUFFER, 0, size, access);
        if (address == nullptr) {
            gl.DeleteBuffers(1, &name);
            base::fail(ErrorCode::out_of_memory, "GL refuses to map {}",
                       base::describe_bytes(bytes));
        }
        mapping = std::make_unique<Mapping>(shared_from_this(), context,
                                            static_cast<std::byte*>(address), Extent{name, bytes});
    });
    return mapping ? std::move(mapping) : hal::allocate_on_heap(bytes);
}

std::optional<Staging::Location> Staging::find(const std::byte* address) {
    const std::scoped_lock lock(mutex_);
    const auto below = buffers_.lower_bound(address);
    if (below == buffers_.end()) {
        return std::nullopt;
    }
    const std::uint64_t offset =
        reinterpret_cast<std::uintptr_t>(address) - reinterpret_cast<std::uintptr_t>(below->first);
    return offset < below->second.bytes ? std::optional(Location{below->second.buffer, offset})
                                        : std::nullopt;
}

}  // namespace polyglaze::gl
