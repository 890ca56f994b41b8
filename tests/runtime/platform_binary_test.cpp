// Users store the OpenCL platform's program binaries, so each version's bytes are kept here.

#include <gmock/gmock.h>

#include "programs/binary_format.hpp"

namespace polyglaze::test {
namespace {

constexpr std::string_view binary_of_version_1 =
    "50475a434c42494e01000000d8d2930787dcbf472e2619d46dc462be01000000000000000600000000000000"
    "56656e646f72040000000000000043617264040000000100000000000000030000000000000072756e040000"
    "000000000068696e7401000000000000009b110000a31100000100000000000000050000000000000075696e"
    "742a0200000000000000696e0300000000000000080000000000000004000000000000000200000000000000"
    "00010000000000002000000000000000400000000000000010000000000000000400000000000000636f6465";

std::string bytes_of_hex(std::string_view hex) {
    std::string bytes;
    for (std::size_t at = 0; at < hex.size(); at += 2) {
        bytes += static_cast<char>(std::stoi(std::string(hex.substr(at, 2)), nullptr, 16));
    }
    return bytes;
}

TEST(PlatformBinary, Version1OpensWhole) {
    const std::vector<icd::StoredBuild> builds =
        icd::decode_binary(bytes_of_hex(binary_of_version_1));
    ASSERT_EQ(builds.size(), 1);
    const icd::StoredBuild& build = builds.front();
    EXPECT_EQ(std::tie(build.vendor, build.device_name, build.binary),
              std::tuple("Vendor", "Card", "code"));
    EXPECT_EQ(build.type, CL_PROGRAM_BINARY_TYPE_EXECUTABLE);
    ASSERT_EQ(build.kernels.size(), 1);
    const opencl::KernelFacts& kernel = build.kernels.front();
    EXPECT_THAT(opencl::KernelFacts::fields(kernel),
                testing::FieldsAre("run", "hint", testing::SizeIs(1), testing::ElementsAre(8, 4, 2),
                                   256, 32, 64, 16));
    EXPECT_THAT(opencl::ParameterFacts::fields(kernel.parameters.at(0)),
                testing::FieldsAre(CL_KERNEL_ARG_ADDRESS_GLOBAL, CL_KERNEL_ARG_ACCESS_NONE,
                                   CL_KERNEL_ARG_TYPE_CONST, "uint*", "in"));
    EXPECT_EQ(icd::encode_binary(builds), bytes_of_hex(binary_of_version_1));
}

}  // namespace
}  // namespace polyglaze::test
