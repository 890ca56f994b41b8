#include "bindings.hpp"
#include "gil.hpp"
#include "memory.hpp"
#include "stream_order.hpp"
#include "words.hpp"

namespace polyglaze::python {
namespace {

using Triple = std::tuple<std::uint64_t, std::uint64_t, std::uint64_t>;
using SplitPart = std::tuple<std::string, std::uint64_t, std::uint64_t>;
using KernelValue = std::variant<std::int64_t, std::uint64_t, double, nb::bytes,
                                 std::vector<double>, Buffer, Sampler, LocalMemory>;
using KernelArguments = std::vector<KernelArgument>;

Bytes copy_of(const nb::bytes& bytes) {
    return Bytes(std::span(bytes.c_str(), bytes.size()));
}

/// Runs `queue_work` without the GIL, in order with the other libraries' work on the tensors.
template <class QueueWork>
Event queue_among(const Tensors& read, const Tensors& written, const QueueWork& queue_work) {
    Tensors all = read;
    all.insert(all.end(), written.begin(), written.end());
    const StreamOrder order(std::move(all));
    const WithoutGil released;
    Event event = order.run(queue_work);
    if (!std::ranges::all_of(written, [&](Tensor* one) { return order.is_followed(*one); })) {
        event.wait();
    }
    return event;
}

// In these functions `wrapped` has the tensor that the buffer wraps, if it does.

void write_buffer(const Buffer& buffer, nb::handle array, const Tensors& wrapped) {
    const Memory memory(array, PyBUF_SIMPLE);
    const StreamOrder order(wrapped);
    const WithoutGil released;
    order.run([&] { buffer.write(memory.bytes()); });
}

void read_buffer(const Buffer& buffer, nb::handle array, const Tensors& wrapped) {
    const Memory memory(array, PyBUF_WRITABLE);
    const StreamOrder order(wrapped);
    const WithoutGil released;
    order.run([&] { buffer.read(memory.bytes().data(), memory.bytes().size()); });
}

Event fill_buffer(const Buffer& buffer, const nb::bytes& pattern, const Tensors& wrapped) {
    const Bytes bytes = copy_of(pattern);
    return queue_among({}, wrapped, [&] { return buffer.fill(bytes); });
}

/// The two may divide their bytes among their axes differently, and only packed ones can change
/// that.
void copy_tensor_to(const Buffer& buffer, Tensor& tensor, const Tensors& wrapped) {
    const Buffer& source = tensor.as_buffer();
    queue_among({&tensor}, wrapped, [&] {
        const Buffer packed(source.shape(), source.element_size());
        source.copy_to(packed);
        return packed.reshape(buffer.shape(), buffer.element_size()).copy_to(buffer);
    });
}

void make_texture(Texture* place, std::uint64_t width, std::uint64_t height, std::string_view type,
                  int channels) {
    new (place) Texture(width, height, {meaning_of<TexelType>(type, "a texel's type"), channels});
}

void make_sampler(Sampler* place, std::string_view filtering, std::string_view wrapping,
                  bool normalized) {
    new (place) Sampler{meaning_of<Filtering>(filtering, "filtering"),
                        meaning_of<Wrapping>(wrapping, "wrapping"), normalized};
}

void make_argument(KernelArgument* place, const std::string& name, const KernelValue& given) {
    const auto make = [&]<class Value>(const Value& value) {
        if constexpr (std::is_same_v<Value, nb::bytes>) {
            new (place) KernelArgument(name, copy_of(value));
        } else {
            new (place) KernelArgument(name, value);
        }
    };
    std::visit(make, given);
}

Event launch_kernel(const Kernel& kernel, const Triple& groups, const KernelArguments& arguments,
                    std::vector<Device> devices, std::string_view policy,
                    const std::optional<Triple>& group_size, std::string_view split_axis,
                    const std::vector<SplitPart>& split_parts, const Tensors& read,
                    const Tensors& written) {
    LaunchOptions options{std::move(devices), meaning_of<Policy>(policy, "policy")};
    if (group_size) {
        options.group_size = std::make_from_tuple<Extent>(*group_size);
    }
    if (!split_parts.empty()) {
        options.split = Split{meaning_of<Axis>(split_axis, "split_axis")};
        for (const auto& [name, bytes_per_group, halo] : split_parts) {
            options.split->parts.push_back({name, bytes_per_group, halo});
        }
    }
    return queue_among(read, written, [&] {
        return kernel.launch(std::make_from_tuple<Extent>(groups), arguments, options);
    });
}

std::optional<Triple> group_size_of(const Kernel& kernel) {
    const std::optional<Extent> size = kernel.group_size();
    return size ? std::optional(Triple(size->x, size->y, size->z)) : std::nullopt;
}

void bind_memory(nb::module_& module) {
    nb::class_<Event>(module, "Event", "Work that has been queued.")
        .def("wait", &Event::wait, ReleasesGil(), "Waits until it is done, and raises its error.")
        .def("devices", &Event::devices, ReleasesGil(), "The devices that it is assigned to.");

    nb::class_<Buffer>(module, "Buffer")
        .def(nb::init<std::uint64_t, std::uint64_t>(), "count"_a, "element_size"_a)
        .def(
            "crop",
            [](const Buffer& buffer, std::string_view axis, std::uint64_t first,
               std::uint64_t count) {
                return buffer.crop(meaning_of<Axis>(axis, "axis"), first, count);
            },
            "axis"_a, "first"_a, "count"_a)
        .def("write", write_buffer, "array"_a, "wrapped"_a)
        .def("copy_from", copy_tensor_to, "tensor"_a, "wrapped"_a)
        .def("read", read_buffer, "array"_a, "wrapped"_a)
        .def("fill", fill_buffer, "pattern"_a, "wrapped"_a);

    nb::class_<Texture>(module, "Texture")
        .def("__init__", make_texture, "width"_a, "height"_a, "type"_a, "channels"_a)
        .def_prop_ro("texels", &Texture::texels);
}

void bind_kernel_arguments(nb::module_& module) {
    nb::class_<Sampler>(module, "Sampler", "How a kernel reads a texture.")
        .def("__init__", make_sampler, "filtering"_a = "nearest", "wrapping"_a = "edge",
             "normalized"_a = true,
             "`filtering` is nearest or linear; `wrapping` is edge, repeat, mirror or zero.");

    nb::class_<LocalMemory>(module, "LocalMemory", "For a `local` pointer of OpenCL C.")
        .def(nb::init<std::uint64_t>(), "size"_a, "The bytes for each work group.");

    nb::class_<KernelArgument>(module, "KernelArgument")
        .def("__init__", make_argument, "name"_a, "value"_a)
        .def(nb::init<std::string, Texture, Sampler>(), "name"_a, "texture"_a, "sampler"_a);
}

}  // namespace

void bind_kernels(nb::module_& module) {
    bind_memory(module);
    bind_kernel_arguments(module);

    nb::class_<KernelParameter>(module, "KernelParameter", "One parameter of a kernel.")
        .def_ro("name", &KernelParameter::name)
        .def_prop_ro("kind", [](const KernelParameter& one) { return word_for(one.kind); })
        .def_prop_ro(
            "dtype", [](const KernelParameter& one) { return word_for(one.type); },
            "Of a value, or of a buffer's elements. Empty if they are mixed, or not known.")
        .def_ro("aliases", &KernelParameter::aliases, "Other names that an argument may use.")
        .def_ro("written", &KernelParameter::written, "Whether the kernel may change it.")
        .def("__repr__", [](const KernelParameter& one) {
            return fmt::format("<KernelParameter {} {}>", word_for(one.kind), one.name);
        });

    nb::class_<Kernel>(module, "Kernel")
        .def_static("from_glsl", Kernel::from_glsl, ReleasesGil())
        .def_static("from_file", Kernel::from_file, ReleasesGil())
        .def_static("from_opencl", Kernel::from_opencl, ReleasesGil())
        .def_static("from_ptx", Kernel::from_ptx, ReleasesGil())
        .def_prop_ro("name", &Kernel::name)
        .def("specialize", &Kernel::specialize, ReleasesGil())
        .def("parameters", &Kernel::parameters, ReleasesGil())
        .def("group_size", group_size_of, ReleasesGil())
        .def("launch", launch_kernel, "groups"_a, "arguments"_a, "devices"_a, "policy"_a,
             "group_size"_a.none(), "split_axis"_a, "split_parts"_a, "read"_a, "written"_a);
}

}  // namespace polyglaze::python
