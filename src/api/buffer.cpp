// The public `Buffer`, `Texture` and `Mapping`, as handles to views of `compute::Storage`.

#include "polyglaze/buffer.hpp"

#include "api/internals.hpp"
#include "base/fail.hpp"
#include "compute/transfers.hpp"
#include "compute/wrapped_array.hpp"
#include "runtime/devices/process.hpp"

namespace polyglaze {
namespace {

Extent extent_of(const compute::Triple& triple) {
    return {triple[0], triple[1], triple[2]};
}

runtime::DevicePtr device_or_null(const std::optional<Device>& device) {
    return device ? Internals::of(*device) : nullptr;
}

void require_memory(const void* elements) {
    if (elements == nullptr) {
        base::fail(ErrorCode::invalid_argument, "the host's memory is null");
    }
}

}  // namespace

Mapping::Mapping(std::unique_ptr<compute::Mapping> mapping) : mapping_(std::move(mapping)) {}
Mapping::Mapping(Mapping&& other) noexcept = default;
Mapping& Mapping::operator=(Mapping&& other) noexcept = default;
Mapping::~Mapping() = default;

void* Mapping::data() const noexcept {
    return mapping_->data();
}

Extent Mapping::strides() const noexcept {
    const auto [x, y, z] = mapping_->layout().strides;  // Only a wrapped buffer's can be negative.
    return {static_cast<std::uint64_t>(x), static_cast<std::uint64_t>(y),
            static_cast<std::uint64_t>(z)};
}

Buffer::Buffer(std::shared_ptr<const compute::View> view) : view_(std::move(view)) {}

Buffer::Buffer(const Extent& shape, std::uint64_t element_size)
    : Buffer(Internals::wrap(compute::View::of_new(triple_of(shape), element_size))) {}

Buffer Buffer::wrap(const Device& device, const NativeArray& array, std::shared_ptr<void> owner) {
    return Internals::wrap(compute::wrap_array(Internals::of(device), array, std::move(owner)));
}

void Buffer::set_stream(void* stream) const {
    view_->storage->buffer()->set_user_queue(stream);
}

Extent Buffer::shape() const noexcept {
    return extent_of(view_->layout.shape);
}

std::uint64_t Buffer::element_size() const noexcept {
    return view_->layout.element_size;
}

std::uint64_t Buffer::size() const noexcept {
    return view_->layout.size();
}

Buffer Buffer::crop(Axis axis, std::uint64_t first, std::uint64_t count) const {
    return Internals::wrap(compute::View{
        view_->storage, view_->layout.cropped(static_cast<std::size_t>(axis), first, count)});
}

Buffer Buffer::slice(Axis axis, std::uint64_t index) const {
    return Internals::wrap(
        compute::View{view_->storage, view_->layout.sliced(static_cast<std::size_t>(axis), index)});
}

Buffer Buffer::reshape(const Extent& shape, std::uint64_t element_size) const {
    return Internals::wrap(
        compute::View{view_->storage, view_->layout.reshaped(triple_of(shape), element_size)});
}

void Buffer::write(const void* elements, std::uint64_t bytes) const {
    require_memory(elements);
    compute::write(runtime::scheduler(), *view_, {static_cast<const std::byte*>(elements), bytes});
}

void Buffer::read(void* elements, std::uint64_t bytes) const {
    require_memory(elements);
    compute::read(runtime::scheduler(), *view_, {static_cast<std::byte*>(elements), bytes});
}

Mapping Buffer::map(MapMode mode) const {
    constexpr std::array modes{runtime::Mode::read, runtime::Mode::write, runtime::Mode::overwrite};
    return Mapping(std::make_unique<compute::Mapping>(runtime::scheduler(), *view_,
                                                      modes.at(static_cast<std::size_t>(mode))));
}

Event Buffer::copy_to(const Buffer& destination, const std::optional<Device>& device) const {
    return Internals::wrap(compute::Work{
        {compute::copy(runtime::scheduler(), *destination.view_, *view_, device_or_null(device))}});
}

Event Buffer::fill(const Bytes& pattern, const std::optional<Device>& device) const {
    return Internals::wrap(compute::Work{
        {compute::fill(runtime::scheduler(), *view_, pattern.span(), device_or_null(device))}});
}

Texture::Texture(std::uint64_t width, std::uint64_t height, const TexelFormat& format)
    : texels_(Internals::wrap(compute::View::of_new({width, height, format}))) {}

std::uint64_t Texture::width() const noexcept {
    return texels_.shape().x;
}

std::uint64_t Texture::height() const noexcept {
    return texels_.shape().y;
}

TexelFormat Texture::format() const noexcept {
    return Internals::of(texels_).storage->texels()->format;
}

}  // namespace polyglaze
