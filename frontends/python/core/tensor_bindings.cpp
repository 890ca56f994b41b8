// Binds `Tensor`, and exports results on a CUDA device as DLPack capsules.

#include <nanobind/stl/unique_ptr.h>

#include <array>
#include <memory>

#include "bindings.hpp"
#include "gil.hpp"
#include "polyglaze/cuda.hpp"
#include "tensor.hpp"

namespace polyglaze::python {
namespace {

/// All that a capsule's tensor refers to. It holds no Python object, so that the consumer may
/// delete it on any thread.
template <class Managed>
struct Export {
    Image image;
    std::shared_ptr<void> memory_owner;  ///< The image alone loses its memory in `Device::release`.
    std::array<std::int64_t, 3> shape{};
    std::array<std::int64_t, 3> strides{};
    Managed managed = {};
};

template <class Managed>
void delete_if_unused(PyObject* capsule) {
    if (PyCapsule_IsValid(capsule, Managed::capsule_name) != 0) {
        auto* managed = static_cast<Managed*>(PyCapsule_GetPointer(capsule, Managed::capsule_name));
        managed->deleter(managed);
    }
}

template <class Managed>
nb::object capsule_of(const Image& image, const NativeView& view, int axes, Managed managed) {
    const std::int64_t channels = view.format.channels;
    auto held =
        std::make_unique<Export<Managed>>(Export<Managed>{image,
                                                          cuda_memory_owner(image),
                                                          {view.height, view.width, channels},
                                                          {view.width * channels, channels, 1},
                                                          managed});
    const SampleType type = view.format.type;
    held->managed.tensor = {
        .data = reinterpret_cast<void*>(view.handle),  // NOLINT(*-int-to-ptr)
        .device = {dlpack::DeviceType::cuda, cuda_ordinal(image.device().value())},
        .axes = axes,
        .type = {is_float(type) ? dlpack::TypeCode::real : dlpack::TypeCode::unsigned_integer,
                 static_cast<std::uint8_t>(8 * sample_size(type))},
        .shape = held->shape.data(),
        .strides = held->strides.data()};
    held->managed.context = held.get();
    held->managed.deleter = [](Managed* ended) {
        delete static_cast<Export<Managed>*>(ended->context);
    };
    nb::object capsule =
        nb::steal(PyCapsule_New(&held->managed, Managed::capsule_name, delete_if_unused<Managed>));
    if (!capsule.is_valid()) {
        throw nb::python_error();
    }
    std::ignore = held.release();
    return capsule;
}

/// `stream` is as in Python's protocol. It is made to wait for the image, and the host is not.
nb::object export_tensor(const Image& image, int axes, std::intptr_t stream, bool is_versioned,
                         bool is_copy) {
    const NativeView view = [&] {
        const WithoutGil released;
        // NOLINTNEXTLINE(*-int-to-ptr): CUDA has the same numbers for the default streams.
        void* const named = reinterpret_cast<void*>(stream);
        return cuda_view(image,
                         stream == dlpack::no_stream ? cuda_stream(image.device().value()) : named);
    }();
    if (!is_versioned) {
        return capsule_of(image, view, axes, dlpack::LegacyTensor());
    }
    const std::uint64_t flags = is_copy ? dlpack::VersionedTensor::is_copied : 0;
    return capsule_of(image, view, axes, dlpack::VersionedTensor{.flags = flags});
}

Image image_of_tensor(Tensor& tensor, const std::optional<PixelFormat>& format) {
    return tensor.as_source(format ? *format : tensor.untagged_format()).image();
}

}  // namespace

void bind_tensors(nb::module_& module) {
    nb::class_<Tensor>(module, "Tensor")
        .def_static("of", Tensor::of, "object"_a.none(),
                    nb::sig("def of(object: object) -> Tensor | None"))
        .def_prop_ro("device", &Tensor::device)
        .def_prop_ro("shape", &Tensor::shape)
        .def_prop_ro("ndim", [](const Tensor& tensor) { return tensor.shape().size(); })
        .def_prop_ro("dtype", &Tensor::dtype)
        .def_prop_ro("channels", [](const Tensor& one) { return one.untagged_format().channels; })
        .def_prop_ro("is_read_only", &Tensor::is_read_only)
        .def("as_image", image_of_tensor, "format"_a.none())
        .def("as_buffer", &Tensor::as_buffer, nb::rv_policy::copy);

    module.def("cuda_ordinal", cuda_ordinal, "device"_a);
    module.def("export_tensor", export_tensor, "image"_a, "axes"_a, "stream"_a, "is_versioned"_a,
               "is_copy"_a);
}

}  // namespace polyglaze::python
