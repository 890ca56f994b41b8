#include "tensor.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "words.hpp"

namespace polyglaze::python {
namespace {

[[noreturn]] void refuse_tensor(const std::string& message) {
    throw Error(ErrorCode::invalid_argument, message);
}

std::string name_of_type(const dlpack::DataType& type) {
    using enum dlpack::TypeCode;
    if (type.code == bfloat) {
        refuse_tensor("a tensor cannot be bfloat16; convert it to float16 or float32");
    }
    if (type.code > boolean || type.code == opaque || type.lanes != 1 || type.bits % 8 != 0) {
        refuse_tensor(
            fmt::format("NumPy has no dtype for the tensor's elements (DLPack's type {}, "
                        "with {} lanes of {} bits)",
                        static_cast<int>(type.code), type.lanes, type.bits));
    }
    constexpr std::array kinds{"int", "uint", "float", "", "", "complex"};
    return type.code == boolean
               ? "bool"
               : kinds.at(static_cast<std::size_t>(type.code)) + std::to_string(type.bits);
}

/// The products wrap around, since CuPy divides a negative stride as if it were unsigned.
std::vector<std::int64_t> byte_strides_of(const dlpack::Tensor& tensor) {
    const std::uint64_t element_size = tensor.type.bits / 8;
    std::vector<std::int64_t> strides(tensor.axes);
    std::uint64_t packed = 1;
    for (std::size_t axis = strides.size(); axis-- > 0;) {
        // The stride of an axis of one element means nothing, and libraries differ about it.
        const bool is_given = tensor.strides != nullptr && tensor.shape[axis] > 1;
        strides[axis] =
            static_cast<std::int64_t>((is_given ? tensor.strides[axis] : packed) * element_size);
        packed *= tensor.shape[axis];
    }
    return strides;
}

std::int64_t field_for(std::int64_t stride) {
    return stride == 0 ? zero_stride : stride;
}

struct TensorAxis {
    std::int64_t count = 1;
    std::int64_t stride = 0;
};

/// All but the first axis, from the innermost on, after merging those that continue each other. The
/// result starts with the bytes that are contiguous.
std::vector<TensorAxis> merged_inner_axes(const std::vector<std::int64_t>& shape,
                                          const std::vector<std::int64_t>& strides,
                                          std::int64_t element_size) {
    std::vector<TensorAxis> axes{{element_size, 1}};
    for (std::size_t axis = shape.size(); axis-- > 1;) {
        TensorAxis& inner = axes.back();
        if (strides[axis] == inner.count * inner.stride) {
            inner.count *= shape[axis];
        } else if (shape[axis] > 1) {
            axes.push_back({shape[axis], strides[axis]});
        }
    }
    return axes;
}

}  // namespace

std::unique_ptr<Tensor> Tensor::of(nb::handle object) {
    auto found = TensorProducer::import(object);
    return found ? std::make_unique<Tensor>(std::move(found->first), found->second) : nullptr;
}

Tensor::Tensor(TensorProducer producer, const ImportedTensor& imported)
    : producer_(std::move(producer)),
      device_(card_numbered(producer_.ordinal())),
      address_(reinterpret_cast<std::uintptr_t>(imported.description->data) +
               imported.description->byte_offset),
      element_size_(imported.description->type.bits / 8),
      dtype_(name_of_type(imported.description->type)),
      shape_(imported.description->shape, imported.description->shape + imported.description->axes),
      strides_(byte_strides_of(*imported.description)),
      is_read_only_(imported.is_read_only),
      wrapper_(imported.owner) {
    if (std::ranges::count(shape_, 0) > 0) {
        refuse_tensor(
            fmt::format("the tensor is empty: its shape is ({})", fmt::join(shape_, ", ")));
    }
}

PixelFormat Tensor::untagged_format() const {
    const std::int64_t channels = shape_.size() == 3 ? shape_[2] : 1;
    if (shape_.size() < 2 || shape_.size() > 3 || channels > 4) {
        const bool has_planes = shape_.size() == 3 && shape_[0] <= 4;
        refuse_tensor(fmt::format(
            "an image's shape is (height, width) or (height, width, 1 to 4), not ({}){}",
            fmt::join(shape_, ", "),
            has_planes ? "; for planes, use permute(1, 2, 0) or transpose(1, 2, 0)" : ""));
    }
    for (const SampleType type :
         {SampleType::u8, SampleType::u16, SampleType::f16, SampleType::f32}) {
        if (dtype_ == word_for(type)) {
            return {type, static_cast<int>(channels)};
        }
    }
    refuse_tensor("an image on a GPU has uint8, uint16, float16 or float32, not " + dtype_);
}

const Surface& Tensor::as_source(const PixelFormat& format) {
    const PixelFormat own = untagged_format();
    if (own.type != format.type || own.channels != format.channels) {
        throw nb::value_error("the tensor does not have the format that it is said to");
    }
    const NativeView view{.kind = NativeKind::cuda_pointer,
                          .handle = address_,
                          .width = shape_[1],
                          .height = shape_[0],
                          .format = format,
                          .row_stride = field_for(strides_[0]),
                          .pixel_stride = field_for(strides_[1]),
                          .channel_stride = shape_.size() == 3 ? field_for(strides_[2]) : 0};
    return wrapper_.emplace<Surface>(
        Surface(device_, view, std::get<std::shared_ptr<void>>(wrapper_)));
}

const Surface& Tensor::as_destination(const PixelFormat& format) {
    if (is_read_only_) {
        refuse_tensor("'out' is read-only");
    }
    return as_source(format);
}

const Buffer& Tensor::as_buffer() {
    std::vector<TensorAxis> axes = merged_inner_axes(shape_, strides_, element_size_);
    if (axes.size() > 3) {
        refuse_tensor(
            "the tensor has more than three axes with strides of their own; "
            "make it contiguous");
    }
    axes.resize(3);
    axes.push_back(shape_.empty() ? TensorAxis() : TensorAxis{shape_[0], strides_[0]});
    const auto count = [&](std::size_t axis) {
        return static_cast<std::uint64_t>(axes[axis].count);
    };
    const NativeArray array{.kind = NativeKind::cuda_pointer,
                            .handle = address_,
                            .shape = {count(1), count(2), count(3)},
                            .element_size = count(0),
                            .strides = {field_for(axes[1].stride), field_for(axes[2].stride),
                                        field_for(axes[3].stride)}};
    return wrapper_.emplace<Buffer>(
        Buffer::wrap(device_, array, std::get<std::shared_ptr<void>>(wrapper_)));
}

void Tensor::detach() {
    if (const auto* surface = std::get_if<Surface>(&wrapper_)) {
        surface->detach();
    }
}

void Tensor::set_stream(void* stream) {
    if (users_of_stream_ > 0 && stream != stream_) {
        refuse_tensor("a callback cannot use its render's tensors on another stream");
    }
    if (const auto* surface = std::get_if<Surface>(&wrapper_)) {
        surface->set_stream(stream);
    } else {
        std::get<Buffer>(wrapper_).set_stream(stream);
    }
    stream_ = stream;
}

}  // namespace polyglaze::python
