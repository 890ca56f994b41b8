#include "drivers/gl/device.hpp"

#include "base/fail.hpp"
#include "drivers/gl/invocation.hpp"
#include "drivers/gl/transfers.hpp"

namespace polyglaze::gl {
namespace {

Work kernel_work(bool timed) {
    return timed ? Work::timed_kernel : Work::kernel;
}

/// A context runs its commands in order, so what they must come after is of no concern.
class GlDevice final : public hal::Device {
public:
    GlDevice(ContextPtr context, bool has_buffers)
        : context_(std::move(context)), has_buffers_(has_buffers) {}

    ~GlDevice() override { context_->stop(); }

    GlDevice(const GlDevice&) = delete;
    GlDevice& operator=(const GlDevice&) = delete;

    std::unique_ptr<hal::Memory> allocate(std::uint64_t bytes) override {
        require_buffers();
        return hold([&](const Session& session) { return make_buffer(session, bytes); });
    }

    std::unique_ptr<hal::Memory> allocate_texture(const hal::Texture& texture) override {
        return hold([&](const Session& session) { return make_texture(session, texture); });
    }

    std::unique_ptr<hal::Memory> allocate_pinned(std::uint64_t bytes) override {
        return has_buffers_ ? staging_->allocate(context_, bytes) : hal::allocate_on_heap(bytes);
    }

    hal::ObjectType type_of(NativeKind kind) const override {
        if (kind == NativeKind::opencl_buffer) {
            base::fail(ErrorCode::invalid_argument, "a GL device takes only GL's objects");
        }
        if (context_->owner() == Owner::polyglaze) {
            base::fail(
                ErrorCode::invalid_argument,
                "this GL context is Polyglaze's own; to use your objects, adopt your context");
        }
        if (kind == NativeKind::gl_buffer) {
            return hal::ObjectType::buffer;
        }
        return kind == NativeKind::gl_texture ? hal::ObjectType::texture
                                              : hal::ObjectType::render_target;
    }

    std::unique_ptr<hal::Memory> import_memory(const hal::ExternalMemory& memory) override {
        const auto* view = std::get_if<NativeView>(&memory.handle);
        if (view == nullptr) {
            return Device::import_memory(memory);
        }
        if (view->kind == NativeKind::gl_buffer) {
            require_buffers();
        }
        return hold([&](const Session& session) { return inspect(session, *view, memory.bytes); });
    }

    std::unique_ptr<hal::Program> build(const hal::ProgramSource& source) override {
        return source.format == hal::CodeFormat::glsl ? Program::build(context_, source)
                                                      : Program::load(context_, source);
    }

    hal::FencePtr upload(hal::Memory& to, const std::byte* from, const hal::Region& region,
                         hal::After /*after*/) override {
        const Transfer transfer{resource_of(to), region, staging_->find(from)};
        return context_->queue([=](const Session& session) { gl::upload(session, transfer, from); },
                               Work::transfer);
    }

    hal::FencePtr download(std::byte* to, hal::Memory& from, const hal::Region& region,
                           hal::After /*after*/) override {
        const Transfer transfer{resource_of(from), region, staging_->find(to)};
        return context_->queue([=](const Session& session) { gl::download(session, transfer, to); },
                               Work::transfer);
    }

    hal::FencePtr copy(hal::Memory& to, hal::Memory& from, const hal::RowCopy& rows,
                       hal::After /*after*/) override {
        auto command = [target = resource_of(to).name, source = resource_of(from).name,
                        rows](const Session& session) { copy_rows(session, target, source, rows); };
        return context_->queue(command, Work::kernel);
    }

    hal::FencePtr launch(hal::Program& program, std::span<const hal::Argument> arguments,
                         const hal::Grid& grid, hal::After /*after*/) override {
        auto dispatch = [invocation = Invocation(program, arguments),
                         grid](const Session& session) { invocation.dispatch(session, grid); };
        return context_->queue(std::move(dispatch), kernel_work(grid.timed));
    }

    hal::FencePtr draw(hal::Program& program, std::span<const hal::Argument> arguments,
                       std::span<hal::Memory* const> targets, const hal::Viewport& viewport,
                       hal::After /*after*/) override {
        std::vector<Resource> resources;
        for (const hal::Memory* target : targets) {
            resources.push_back(resource_of(*target));
        }
        auto cover = [invocation = Invocation(program, arguments), resources = std::move(resources),
                      viewport](const Session& session) {
            invocation.draw(session, resources, viewport);
        };
        return context_->queue(std::move(cover), kernel_work(viewport.timed));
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

    std::unique_ptr<hal::Memory> hold(const std::function<Resource(const Session&)>& make) {
        Resource resource;
        context_->call([&](const Session& session) { resource = make(session); });
        return std::make_unique<Memory>(context_, resource);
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
