#include "programs/binary_format.hpp"

#include "base/archive.hpp"

namespace polyglaze::icd {
namespace {

constexpr std::string_view binary_magic = "PGZCLBIN";
constexpr std::uint32_t binary_version = 1;

std::string header_for(std::string_view body) {
    const auto [high, low] = base::digest(body);
    return std::string(binary_magic) + base::pack(binary_version, low, high);
}

}  // namespace

std::string encode_binary(const std::vector<StoredBuild>& builds) {
    const std::string body = base::pack(builds);
    return header_for(body) + body;
}

std::vector<StoredBuild> decode_binary(std::string_view bytes) {
    const std::size_t header_size = header_for({}).size();
    require(bytes.size() > header_size, CL_INVALID_BINARY);
    const std::string_view body = bytes.substr(header_size);
    require(bytes.starts_with(header_for(body)), CL_INVALID_BINARY);
    return base::Unpacker(body).next<std::vector<StoredBuild>>();
}

}  // namespace polyglaze::icd
