#include "compute/view.hpp"

#include <algorithm>
#include <utility>

#include "base/fail.hpp"
#include "base/text.hpp"

namespace polyglaze::compute {
namespace {

/// This is more than any machine addresses, and still far from overflowing 64 bits.
constexpr std::uint64_t max_array_bytes = std::uint64_t{1} << 48;

/// Kernels may read memory in runs of this many bytes, so storage is rounded up to a multiple.
constexpr std::uint64_t granule = 16;

std::optional<hal::Texture> texture_of(const std::optional<Storage::Texels>& texels) {
    if (!texels) {
        return std::nullopt;
    }
    const TexelFormat& format = texels->format;
    SampleType type = format.channel_size() == 1 ? SampleType::u8 : SampleType::f32;
    if (format.channel_size() == 2) {
        type = format.type == TexelType::f16 ? SampleType::f16 : SampleType::u16;
    }
    return hal::Texture{texels->width, texels->height, type, format.channels, format.type};
}

}  // namespace

Layout Layout::packed(const Triple& shape, std::uint64_t element_size) {
    if (element_size == 0 || std::ranges::count(shape, 0U) > 0) {
        base::fail(ErrorCode::invalid_argument,
                   "a buffer cannot be empty: {}x{}x{} elements of {} bytes", shape[0], shape[1],
                   shape[2], element_size);
    }
    Layout layout{0, element_size, shape};
    std::uint64_t stride = element_size;
    for (std::size_t axis = 0; axis < 3; ++axis) {
        if (shape.at(axis) > max_array_bytes / stride) {
            base::fail(ErrorCode::limit_exceeded,
                       "{}x{}x{} elements of {} bytes are past the limit of {}", shape[0], shape[1],
                       shape[2], element_size, base::describe_bytes(max_array_bytes));
        }
        layout.strides.at(axis) = static_cast<std::int64_t>(stride);
        stride *= shape.at(axis);
    }
    return layout;
}

base::StridedArray Layout::geometry() const {
    base::StridedArray array{static_cast<std::int64_t>(element_size)};
    for (std::size_t axis = 0; axis < 3; ++axis) {
        array.axes[axis] = {strides[axis], static_cast<std::int64_t>(shape[axis])};
    }
    return array;
}

runtime::Range Layout::hull() const {
    const auto [first, end] = geometry().span();
    return {offset + first, offset + end};
}

bool Layout::is_packed() const {
    std::uint64_t packed_stride = element_size;
    for (std::size_t axis = 0; axis < 3; ++axis) {
        if (shape[axis] > 1 && std::cmp_not_equal(strides[axis], packed_stride)) {
            return false;
        }
        packed_stride *= shape[axis];
    }
    return true;
}

Layout Layout::cropped(std::size_t axis, std::uint64_t first, std::uint64_t count) const {
    const std::uint64_t length = shape.at(axis);
    if (count == 0 || first >= length || count > length - first) {
        base::fail(ErrorCode::invalid_argument,
                   "a view cannot have {} elements from {} on: there are {} along {}", count, first,
                   length, "xyz"[axis]);
    }
    Layout part = *this;
    part.offset += first * strides.at(axis);
    part.shape.at(axis) = count;
    return part;
}

Layout Layout::sliced(std::size_t axis, std::uint64_t index) const {
    Layout part = cropped(axis, index, 1);
    const auto move_to_end = [axis](auto& values) {
        std::rotate(values.begin() + axis, values.begin() + axis + 1, values.end());
    };
    move_to_end(part.shape);
    move_to_end(part.strides);
    return part;
}

Layout Layout::reshaped(const Triple& new_shape, std::uint64_t new_element_size) const {
    Layout result = packed(new_shape, new_element_size);
    if (!is_packed()) {
        base::fail(ErrorCode::invalid_argument,
                   "a view with gaps, or in another order, cannot be reshaped");
    }
    if (result.size() != size()) {
        base::fail(ErrorCode::invalid_argument, "a view of {} bytes cannot take a shape of {}",
                   size(), result.size());
    }
    result.offset = offset;
    return result;
}

Storage::MappedRange::MappedRange(std::shared_ptr<Storage> storage, const runtime::Access& access)
    : storage_(std::move(storage)),
      range_(access.range),
      writes_(access.mode != runtime::Mode::read) {
    const std::scoped_lock lock(storage_->mutex_);
    storage_->mapped_ranges_.push_back(this);
    storage_->is_mapped_ = true;
}

Storage::MappedRange::~MappedRange() {
    const std::scoped_lock lock(storage_->mutex_);
    storage_->mapped_ranges_.remove(this);
    storage_->is_mapped_ = !storage_->mapped_ranges_.empty();
}

Storage::Storage(std::uint64_t bytes, const std::optional<Texels>& texels)
    : buffer_(std::make_shared<runtime::Buffer>((bytes + granule - 1) / granule * granule, nullptr,
                                                texture_of(texels))),
      texels_(texels) {
    buffer_->write_back_on_release();
}

Storage::Storage(runtime::BufferPtr external, bool is_readable, bool is_writable)
    : buffer_(std::move(external)), is_readable_(is_readable), is_writable_(is_writable) {}

runtime::Access Storage::access(runtime::Mode mode, const runtime::Range& range) {
    if (const bool reads = mode == runtime::Mode::read; reads ? !is_readable_ : !is_writable_) {
        base::fail(ErrorCode::invalid_argument, "the wrapped buffer is {}-only",
                   reads ? "write" : "read");
    }
    if (is_mapped_) {
        const std::scoped_lock lock(mutex_);
        for (const MappedRange* mapped : mapped_ranges_) {
            // A texture is tracked as a whole.
            const bool overlaps = texels_ || mapped->range_.overlaps(range);
            if (overlaps && (mapped->writes_ || mode != runtime::Mode::read) &&
                mapped->thread_ == std::this_thread::get_id()) {
                base::fail(ErrorCode::invalid_argument,
                           "the buffer is still mapped; let the Mapping go first");
            }
        }
    }
    return {buffer_, mode, range};
}

View View::of_new(const Triple& shape, std::uint64_t element_size) {
    const Layout layout = Layout::packed(shape, element_size);
    return {std::make_shared<Storage>(layout.size()), layout};
}

View View::of_new(const Storage::Texels& texels) {
    const TexelFormat& format = texels.format;
    if (format.channels != 1 && format.channels != 2 && format.channels != 4) {
        base::fail(ErrorCode::invalid_argument, "a texel has 1, 2 or 4 channels, not {}",
                   format.channels);
    }
    if (format.type < TexelType::unorm8 || format.type > TexelType::f32) {
        base::fail(ErrorCode::invalid_argument, "{} is no type of texel",
                   static_cast<int>(format.type));
    }
    const Layout layout = Layout::packed({texels.width, texels.height, 1}, format.texel_size());
    return {std::make_shared<Storage>(layout.size(), texels), layout};
}

runtime::Access View::access(runtime::Mode mode) const {
    if (mode != runtime::Mode::read && wrapped_on() && layout.geometry().may_overlap_itself()) {
        base::fail(ErrorCode::invalid_argument,
                   "the buffer cannot be written, since its strides make its elements overlap");
    }
    const bool keeps_gaps = mode == runtime::Mode::overwrite && !layout.is_packed();
    return storage->access(keeps_gaps ? runtime::Mode::write : mode, layout.hull());
}

}  // namespace polyglaze::compute
