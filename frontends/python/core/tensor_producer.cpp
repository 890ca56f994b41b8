#include "tensor_producer.hpp"

#include <fmt/format.h>

#include <map>

#include "gil.hpp"
#include "polyglaze/cuda.hpp"

namespace polyglaze::python {
namespace {

bool is_cuda(dlpack::DeviceType type) {
    return type == dlpack::DeviceType::cuda || type == dlpack::DeviceType::cuda_managed;
}

/// Null if the object has no such attribute. The name is interned once, as this is on the hot path.
template <const char* const& name>
nb::object attribute_if_any(nb::handle object) {
    static const nb::handle interned = PyUnicode_InternFromString(name);
    return nb::getattr(object, interned, nb::handle());
}

constexpr const char* device_method = "__dlpack_device__";
constexpr const char* gradient_flag = "requires_grad";

const dlpack::ExchangeApi* exchange_api_of(nb::handle type) {
    using Api = dlpack::ExchangeApi;
    const nb::object capsule = attribute_if_any<Api::attribute_name>(type);
    if (PyCapsule_IsValid(capsule.ptr(), Api::capsule_name) == 0) {
        return nullptr;
    }
    const auto* api = static_cast<Api*>(PyCapsule_GetPointer(capsule.ptr(), Api::capsule_name));
    while (api != nullptr && api->version.major != dlpack::Version().major) {
        api = api->older;
    }
    return api != nullptr && api->current_stream != nullptr ? api : nullptr;
}

/// A deleter may need the GIL, and may be called only while Python runs.
template <class Managed>
std::shared_ptr<void> owner_of(Managed* managed) {
    const auto release = [](Managed* ended) {
        if (ended->deleter != nullptr) {
            call_from_any_thread([ended] { ended->deleter(ended); });
        }
    };
    return std::shared_ptr<Managed>(managed, release);
}

ImportedTensor take_over(dlpack::VersionedTensor* managed) {
    std::shared_ptr<void> owner = owner_of(managed);
    if (managed->version.major != dlpack::Version().major) {
        throw Error(ErrorCode::unsupported,
                    fmt::format("the tensor is of DLPack {}, not 1", managed->version.major));
    }
    const bool is_read_only = (managed->flags & dlpack::VersionedTensor::read_only) != 0;
    return {&managed->tensor, is_read_only, std::move(owner)};
}

/// Returns null if the capsule is of another kind.
template <class Managed>
Managed* consume(nb::handle capsule) {
    if (PyCapsule_IsValid(capsule.ptr(), Managed::capsule_name) == 0) {
        return nullptr;
    }
    void* const managed = PyCapsule_GetPointer(capsule.ptr(), Managed::capsule_name);
    PyCapsule_SetName(capsule.ptr(), Managed::used_capsule_name);
    return static_cast<Managed*>(managed);
}

ImportedTensor open_capsule(nb::handle capsule) {
    if (auto* const versioned = consume<dlpack::VersionedTensor>(capsule)) {
        return take_over(versioned);
    }
    if (auto* const legacy = consume<dlpack::LegacyTensor>(capsule)) {
        return {&legacy->tensor, false, owner_of(legacy)};
    }
    throw Error(ErrorCode::invalid_argument, "the tensor's __dlpack__ gave no unused capsule");
}

void require_no_gradient(nb::handle object) {
    if (attribute_if_any<gradient_flag>(object).is(nb::handle(Py_True))) {
        throw Error(ErrorCode::invalid_argument,
                    "the tensor requires a gradient, which Polyglaze does not compute; "
                    "pass its detach()");
    }
}

}  // namespace

std::optional<std::pair<TensorProducer, ImportedTensor>> TensorProducer::import(nb::handle object) {
    if (const dlpack::ExchangeApi* api = exchange_api_of(object.type())) {
        dlpack::VersionedTensor* managed = nullptr;
        if (api->export_tensor(object.ptr(), &managed) != 0) {
            throw nb::python_error();
        }
        ImportedTensor imported = take_over(managed);
        if (!is_cuda(imported.description->device.type)) {
            return std::nullopt;
        }
        require_no_gradient(object);
        return {{TensorProducer(object, imported.description->device, api), std::move(imported)}};
    }
    const nb::object method = attribute_if_any<device_method>(object);
    if (!method.is_valid()) {
        return std::nullopt;
    }
    const nb::object place = method();
    // The type may be a member of an enumeration.
    const auto type =
        static_cast<dlpack::DeviceType>(nb::cast<int>(nb::int_(nb::object(place[0]))));
    if (!is_cuda(type)) {
        return std::nullopt;
    }
    require_no_gradient(object);
    TensorProducer producer(object, {type, nb::cast<int>(place[1])}, nullptr);
    ImportedTensor imported = open_capsule(producer.capsule_for(producer.current_or_own_stream()));
    if (!is_cuda(imported.description->device.type)) {
        throw Error(ErrorCode::invalid_argument,
                    "the tensor says that it is on a CUDA device, but exports memory of the host "
                    "or of another device");
    }
    return {{std::move(producer), std::move(imported)}};
}

TensorStream TensorProducer::stream_for_work() const {
    TensorStream stream = current_or_own_stream();
    if (!stream.is_producers) {
        capsule_for(stream);  // The protocol orders streams only as a part of an export.
    }
    return stream;
}

TensorStream TensorProducer::current_or_own_stream() const {
    if (api_ != nullptr) {
        TensorStream stream;
        if (api_->current_stream(device_.type, device_.id, &stream.handle) != 0) {
            throw nb::python_error();
        }
        return stream;
    }
    static nb::handle ask;  // An initializer would hold a lock while the import releases the GIL.
    if (!ask.is_valid()) {
        ask =
            nb::object(nb::module_::import_("polyglaze._streams").attr("current_stream")).release();
    }
    const nb::object answer = ask(object_, device_.id);
    if (answer.is_none()) {
        return {.handle = cuda_stream(card_numbered(device_.id)), .is_producers = false};
    }
    const auto address = nb::cast<std::uintptr_t>(answer[0]);
    return {reinterpret_cast<void*>(address), answer[1]};  // NOLINT(*-int-to-ptr)
}

nb::object TensorProducer::capsule_for(const TensorStream& stream) const {
    const std::intptr_t number = stream.handle == nullptr
                                     ? dlpack::legacy_default_stream
                                     : reinterpret_cast<std::intptr_t>(stream.handle);
    const nb::object method = object_.attr("__dlpack__");
    constexpr dlpack::Version version;
    try {
        return method("stream"_a = number,
                      "max_version"_a = nb::make_tuple(version.major, version.minor));
    } catch (const nb::python_error& error) {
        if (!error.matches(PyExc_TypeError)) {
            throw;
        }
    }
    return method("stream"_a = number);  // The producer is older than `max_version`.
}

const Device& card_numbered(int ordinal) {
    // It is never destroyed, like the library's own list. The GIL guards it.
    static auto& cards = *new std::map<int, Device>();
    if (const auto known = cards.find(ordinal); known != cards.end()) {
        return known->second;
    }
    const Device found = [ordinal] {
        const WithoutGil released;
        try {
            return cuda_device(ordinal);
        } catch (const Error& error) {
            throw Error(ErrorCode::invalid_argument,
                        fmt::format("the tensor is on a card that Polyglaze cannot use ({}); move "
                                    "it to the host first",
                                    error.what()));
        }
    }();
    return cards.emplace(ordinal, found).first->second;
}

}  // namespace polyglaze::python
