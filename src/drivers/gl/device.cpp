#include "drivers/gl/device.hpp"

#include "base/fail.hpp"
#include "drivers/gl/context/batch.hpp"

namespace polyglaze::gl {
namespace {

/// Appends a command of any kind to a batch.
struct EncodeCommand {
    Batch& batch;
    Staging& staging;

    void operator()(const hal::Launch& launch) const {
        batch.add_launch(*launch.program, launch.arguments, launch.grid);
    }

    void operator()(const hal::Draw& draw) const {
        batch.add_draw(*draw.program, draw.arguments, draw.targets, draw.viewport);
    }

    void operator()(const hal::Upload& upload) const { batch.add(upload, staging); }
    void operator()(const hal::Download& download) const { batch.add(download, staging); }
    void operator()(const hal::Copy& copy) const { batch.add(copy); }
};

/// Gives all its commands to the context in one hand-over.
class GlCommandList final : public hal::CommandList {
public:
    GlCommandList(hal::Device& device, std::vector<hal::Command> recorded, Context& context,
                  Staging& staging)
        : CommandList(device, std::move(recorded)), context_(context), staging_(staging) {
        for (const hal::Command& command : commands()) {
            const bool is_transfer = std::holds_alternative<hal::Upload>(command) ||
                                     std::holds_alternative<hal::Download>(command);
            (is_transfer ? work_.transfers : work_.computes) = true;
        }
    }

    hal::FencePtr replay(hal::After /*after*/, hal::ReplayHints hints) override {
        const auto encode = [&](Batch& batch) {
            for (const hal::Command& command : commands()) {
                std::visit(EncodeCommand{batch, staging_}, command);
            }
        };
        work_.timed = hints.timed;
        return context_.queue(std::cref(encode), work_);
    }

private:
    Context& context_;
    Staging& staging_;
    Work work_;
};

/// A context runs its commands in order, so this ignores the fences that a command must follow.
class GlDevice final : public hal::Device {
public:
    GlDevice(ContextPtr context, bool has_buffers)
        : context_(std::move(context)), has_buffers_(has_buffers) {}

    ~GlDevice() override { context_->stop(); }

    GlDevice(const GlDevice&) = delete;
    GlDevice& operator=(const GlDevice&) = delete;

    std::unique_ptr<hal::Memory> allocate(std::uint64_t bytes) override {
        require_buffers();
        return make_memory([&](const Session& session) { return make_buffer(session, bytes); });
    }

    std::unique_ptr<hal::Memory> allocate_texture(const hal::Texture& texture) override {
        return make_memory([&](const Session& session) { return make_texture(session, texture); });
    }

    std::unique_ptr<hal::Memory> allocate_pinned(std::uint64_t bytes) override {
        return has_buffers_ ? staging_->allocate(context_, bytes) : hal::allocate_on_heap(bytes);
    }

    std::unique_ptr<hal::Program> build(const hal::ProgramSource& source) override {
        return Program::build(context_, source);
    }

    hal::FencePtr upload(hal::Memory& to, const std::byte* from, const hal::Region& region,
                         hal::After /*after*/) override {
        return queue({.transfers = true}, [&](Batch& batch) {
            batch.add(hal::Upload{&to, from, region}, *staging_);
        });
    }

    hal::FencePtr download(std::byte* to, hal::Memory& from, const hal::Region& region,
                           hal::After /*after*/) override {
        return queue({.transfers = true}, [&](Batch& batch) {
            batch.add(hal::Download{to, &from, region}, *staging_);
        });
    }

    hal::FencePtr copy(hal::Memory& to, hal::Memory& from, const hal::RowCopy& rows,
                       hal::After /*after*/) override {
        return queue({.computes = true}, [&](Batch& batch) {
            batch.add(hal::Copy{&to, &from, rows});
        });
    }

    hal::FencePtr launch(hal::Program& program, std::span<const hal::Argument> arguments,
                         const hal::Grid& grid, hal::After /*after*/) override {
        return queue({.computes = true, .timed = grid.timed},
                     [&](Batch& batch) { batch.add_launch(program, arguments, grid); });
    }

    hal::FencePtr draw(hal::Program& program, std::span<const hal::Argument> arguments,
                       std::span<hal::Memory* const> targets, const hal::Viewport& viewport,
                       hal::After /*after*/) override {
        return queue({.computes = true, .timed = viewport.timed},
                     [&](Batch& batch) { batch.add_draw(program, arguments, targets, viewport); });
    }

    std::unique_ptr<hal::CommandList> record(std::vector<hal::Command> commands) override {
        return std::make_unique<GlCommandList>(*this, std::move(commands), *context_, *staging_);
    }

    hal::ObjectType type_of(NativeKind kind) const override {
        const hal::ObjectType type = object_type(kind);
        require_external_context();
        return type;
    }

    std::unique_ptr<hal::Memory> import_memory(const hal::ExternalMemory& memory) override {
        const auto* view = std::get_if<NativeView>(&memory.handle);
        if (view == nullptr) {
            return Device::import_memory(memory);
        }
        if (object_type(view->kind) == hal::ObjectType::buffer) {
            require_buffers();
        }
        return make_memory(
            [&](const Session& session) { return inspect(session, *view, memory.bytes); });
    }

    /// Has the context itself wait, so all of its later commands follow the sync object.
    hal::FencePtr import_fence(const hal::ExternalFence& fence) override {
        if (fence.kind != hal::ExternalFence::Kind::api_object) {
            return Device::import_fence(fence);
        }
        auto* const sync = reinterpret_cast<GLsync>(fence.handle);  // NOLINT(*-int-to-ptr)
        with_sync_objects([&](const Api& gl) {
            if (gl.IsSync(sync) != GL_TRUE) {
                base::fail(ErrorCode::invalid_argument, "the GL context has no such sync object");
            }
            gl.WaitSync(sync, 0, GL_TIMEOUT_IGNORED);
        });
        return queue({.computes = true}, [](Batch& /*batch*/) {});
    }

    /// The sync object follows all the commands so far, and so also the fence.
    hal::ExternalFence export_fence(hal::Fence& fence, hal::ExternalFence::Kind kind) override {
        if (kind != hal::ExternalFence::Kind::api_object) {
            return Device::export_fence(fence, kind);
        }
        GLsync sync = nullptr;
        with_sync_objects([&](const Api& gl) {
            sync = gl.FenceSync(GL_SYNC_GPU_COMMANDS_COMPLETE, 0);
            gl.Flush();  // Without it, a wait in another context might never end.
        });
        const auto release = [context = context_](GLsync old) {
            context->defer([old](const Session& session) { session.gl.DeleteSync(old); });
        };
        return {kind, reinterpret_cast<std::uintptr_t>(sync), {sync, release}};
    }

    bool lost() const override { return context_->lost(); }

    void require_usable() override {
        context_->call([](const Session&) {});
    }

    void close() override { context_->close(); }

private:
    void require_buffers() const {
        if (!has_buffers_) {
            base::fail(ErrorCode::unsupported, "buffers need gl-compute; gl-fragment has textures");
        }
    }

    void require_external_context() const {
        if (context_->owner() == Owner::polyglaze) {
            base::fail(
                ErrorCode::invalid_argument,
                "this GL context is Polyglaze's own; to use your objects, adopt your context");
        }
    }

    void with_sync_objects(const std::function<void(const Api&)>& use) {
        require_external_context();
        context_->call([&](const Session& session) {
            if (session.gl.FenceSync == nullptr) {
                base::fail(ErrorCode::unsupported, "sync objects need GL 3.2 or ES 3.0");
            }
            use(session.gl);
        });
    }

    template <class Encode>
    hal::FencePtr queue(Work work, const Encode& encode) {
        return context_->queue(std::cref(encode), work);
    }

    std::unique_ptr<hal::Memory> make_memory(const std::function<Resource(const Session&)>& make) {
        std::unique_ptr<hal::Memory> memory;
        context_->call([&](const Session& session) {
            memory = std::make_unique<Memory>(context_, make(session));
        });
        return memory;
    }

    ContextPtr context_;
    bool has_buffers_;
    std::shared_ptr<Staging> staging_ = std::make_shared<Staging>();
};

}  // namespace

std::unique_ptr<hal::Device> open_device(ContextPtr context, const hal::Description& description) {
    return std::make_unique<GlDevice>(std::move(context), description.has_buffers);
}

}  // namespace polyglaze::gl
