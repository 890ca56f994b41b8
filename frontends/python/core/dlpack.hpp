#pragma once

#include <cstdint>

// The parts of DLPack's binary interface, version 1, that the package uses.

namespace polyglaze::python::dlpack {

enum class DeviceType : std::int32_t { cuda = 2, cuda_managed = 13 };

struct Device {
    DeviceType type = DeviceType::cuda;
    std::int32_t id = 0;
};

enum class TypeCode : std::uint8_t {
    signed_integer,
    unsigned_integer,
    real,
    opaque,
    bfloat,
    complex,
    boolean,
};

struct DataType {
    TypeCode code = TypeCode::unsigned_integer;
    std::uint8_t bits = 8;
    std::uint16_t lanes = 1;
};

struct Tensor {
    void* data = nullptr;
    Device device;
    std::int32_t axes = 0;
    DataType type;
    std::int64_t* shape = nullptr;
    std::int64_t* strides = nullptr;  ///< In elements. Null stands for C order without gaps.
    std::uint64_t byte_offset = 0;
};

struct Version {
    std::uint32_t major = 1;
    std::uint32_t minor = 0;
};

// A capsule holds one of these two. Its consumer renames it, and then has to call the deleter.

struct LegacyTensor {
    static constexpr const char* capsule_name = "dltensor";
    static constexpr const char* used_capsule_name = "used_dltensor";

    Tensor tensor;
    void* context = nullptr;
    void (*deleter)(LegacyTensor*) = nullptr;
};

struct VersionedTensor {
    static constexpr const char* capsule_name = "dltensor_versioned";
    static constexpr const char* used_capsule_name = "used_dltensor_versioned";

    static constexpr std::uint64_t read_only = 1;
    static constexpr std::uint64_t is_copied = 2;

    Version version;
    void* context = nullptr;
    void (*deleter)(VersionedTensor*) = nullptr;
    std::uint64_t flags = 0;
    Tensor tensor;
};

/// Functions that a type of tensor may offer, to spare its consumers calls through Python. They
/// order no streams. They return 0, or else have set a Python exception.
struct ExchangeApi {
    static constexpr const char* attribute_name = "__dlpack_c_exchange_api__";
    static constexpr const char* capsule_name = "dlpack_exchange_api";

    Version version;
    const ExchangeApi* older;  ///< The table of an earlier major version, or null.
    void* allocate;
    int (*export_tensor)(void* object, VersionedTensor** tensor);
    void* import_tensor;
    void* describe_tensor;
    int (*current_stream)(DeviceType type, std::int32_t id, void** stream);
};

// The numbers by which Python's protocol names streams that have no address.
inline constexpr std::intptr_t no_stream = -1;
inline constexpr std::intptr_t legacy_default_stream = 1;

}  // namespace polyglaze::python::dlpack
