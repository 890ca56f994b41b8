#include "platform_case.hpp"

namespace platform_test {
namespace {

class Programs : public OnEachDevice {
protected:
    /// What the kernel `run` leaves in its one word.
    cl_uint result_of(const cl::Program& program) const {
        const cl::Buffer out = buffer_of({0});
        launch(kernel_of(program, "run", out), 1);
        return read(out).front();
    }

    cl::Program reloaded(const cl::Program& program) const {
        return {context, {device}, program.getInfo<CL_PROGRAM_BINARIES>()};
    }

    cl::Program compiled(const std::string& source, const std::string& header = "") const {
        cl::Program program(context, source);
        const cl::Program header_program(context, header + "\n");
        const char* name = "given.h";
        EXPECT_EQ(clCompileProgram(program(), 0, nullptr, "", 1, &header_program(), &name, nullptr,
                                   nullptr),
                  CL_SUCCESS);
        return program;
    }

    std::string log_of_failure(const std::string& source) const {
        const cl::Program program(context, source);
        EXPECT_REFUSED(CL_BUILD_PROGRAM_FAILURE, program.build());
        return program.getBuildInfo<CL_PROGRAM_BUILD_LOG>(device);
    }

    cl_program_binary_type type_of(const cl::Program& program) const {
        return program.getBuildInfo<CL_PROGRAM_BINARY_TYPE>(device);
    }
};
RUN_ON_EACH_DEVICE(Programs);

constexpr const char* gives_value = "kernel void run(global uint* out) { *out = VALUE; }";
constexpr const char* calls_helper = R"(#include "given.h"
uint helper(uint x);
kernel void run(global uint* out) { *out = helper(GIVEN); })";

TEST_P(Programs, AFailedBuildHasALogAndCanBeTriedAgain) {
    const cl::Program program(context, gives_value);
    EXPECT_EQ(program.getBuildInfo<CL_PROGRAM_BUILD_STATUS>(device), CL_BUILD_NONE);
    EXPECT_REFUSED(CL_BUILD_PROGRAM_FAILURE, program.build());
    EXPECT_EQ(program.getBuildInfo<CL_PROGRAM_BUILD_STATUS>(device), CL_BUILD_ERROR);
    EXPECT_THAT(program.getBuildInfo<CL_PROGRAM_BUILD_LOG>(device), HasSubstr("VALUE"));
    EXPECT_REFUSED(CL_INVALID_PROGRAM_EXECUTABLE, cl::Kernel(program, "run"));
    program.build("-DVALUE=4");
    EXPECT_EQ(result_of(program), 4);
    program.build("-DVALUE=5");
    EXPECT_EQ(result_of(program), 5);
    EXPECT_EQ(program.getBuildInfo<CL_PROGRAM_BUILD_OPTIONS>(device), "-DVALUE=5");
}

TEST_P(Programs, AProgramWithKernelsCannotBeRebuilt) {
    const cl::Program program = built(gives_value, "-DVALUE=4");
    const cl::Kernel run(program, "run");
    EXPECT_REFUSED(CL_INVALID_OPERATION, program.build("-DVALUE=5"));
    EXPECT_REFUSED(CL_INVALID_KERNEL_NAME, cl::Kernel(program, "walk"));
}

TEST_P(Programs, ABinaryRunsAndStillKnowsItsParameters) {
    const cl::Program program = reloaded(reloaded(built(gives_value, "-DVALUE=4")));
    EXPECT_EQ(type_of(program), CL_PROGRAM_BINARY_TYPE_EXECUTABLE);
    program.build();
    EXPECT_EQ(result_of(program), 4);
    EXPECT_EQ(cl::Kernel(program, "run").getArgInfo<CL_KERNEL_ARG_NAME>(0), "out");
}

TEST_P(Programs, ADamagedBinaryIsRefused) {
    const auto whole = built(gives_value, "-DVALUE=4").getInfo<CL_PROGRAM_BINARIES>().front();
    auto flipped = whole;
    flipped[whole.size() / 2] ^= 1U;
    for (const auto& bytes : {flipped, {whole.begin(), whole.end() - 1}, {'n', 'o'}}) {
        EXPECT_REFUSED(CL_INVALID_BINARY, cl::Program(context, {device}, {bytes}));
    }
}

TEST_P(Programs, ObjectsAndLibrariesLinkAlsoFromBinaries) {
    const cl::Program caller = compiled(calls_helper, "#define GIVEN 6");
    const cl::Program helper = compiled("uint helper(uint x) { return 7 * x; }");
    EXPECT_EQ(type_of(caller), CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT);
    EXPECT_EQ(result_of(cl::linkProgram(caller, helper)), 42);
    const cl::Program library = cl::linkProgram({helper}, "-create-library");
    EXPECT_EQ(type_of(library), CL_PROGRAM_BINARY_TYPE_LIBRARY);
    EXPECT_EQ(result_of(cl::linkProgram(reloaded(caller), reloaded(library))), 42);
}

TEST_P(Programs, AFailedLinkGivesAProgramWithALog) {
    const cl::Program caller = compiled(calls_helper, "#define GIVEN 6");
    cl_int status = CL_SUCCESS;
    const cl::Program linked(
        clLinkProgram(context(), 0, nullptr, "", 1, &caller(), nullptr, nullptr, &status));
    EXPECT_EQ(status, CL_LINK_PROGRAM_FAILURE);
    EXPECT_EQ(linked.getBuildInfo<CL_PROGRAM_BUILD_STATUS>(device), CL_BUILD_ERROR);
}

TEST_P(Programs, ASourceSeesOpenCl12) {
    constexpr const char* options = "-Werror -DVALUE=__OPENCL_VERSION__*1000+__OPENCL_C_VERSION__";
    const cl::Program program = built(gives_value, options);
    EXPECT_EQ(result_of(program), 120120);
    EXPECT_EQ(program.getInfo<CL_PROGRAM_SOURCE>(), gives_value);
    EXPECT_EQ(program.getBuildInfo<CL_PROGRAM_BUILD_OPTIONS>(device), options);
}

TEST_P(Programs, ACompiledSourceAndItsHeadersSeeOpenCl12) {
    const cl::Program caller = compiled(calls_helper, R"(
        #if __OPENCL_VERSION__ == 120 && !defined __opencl_c_images
        #define GIVEN __OPENCL_C_VERSION__
        #endif)");
    const cl::Program helper = compiled("uint helper(uint x) { return x + __OPENCL_VERSION__; }");
    EXPECT_EQ(result_of(cl::linkProgram(caller, helper)), 240);
}

TEST_P(Programs, ASourceSeesTheLanguageThatItAsksFor) {
    constexpr const char* options =
        "-cl-std=CL1.1 -DVALUE=__OPENCL_VERSION__*1000+__OPENCL_C_VERSION__";
    EXPECT_EQ(result_of(built(gives_value, options)), 120110);
}

TEST_P(Programs, TheLogHasTheSourcesOwnLineNumbers) {
    for (const std::string byte_order_mark : {"", "\xEF\xBB\xBF"}) {
        const std::string log = log_of_failure(byte_order_mark + "\n\n" + gives_value);
        EXPECT_THAT(log, HasSubstr(":3:44:"));
        EXPECT_THAT(log, testing::Not(HasSubstr(":1:")));
    }
}

TEST(ProgramOfSeveralDevices, EachHasItsOwnStatusAndLog) {
    const std::vector<cl::Device> devices = all_devices();
    const Workbench bench(devices);
    const cl::Program program(bench.context, gives_value);
    program.build({devices.back()}, "-DVALUE=4");
    EXPECT_REFUSED(CL_BUILD_PROGRAM_FAILURE, program.build({devices.front()}));
    EXPECT_THAT(program.getBuildInfo<CL_PROGRAM_BUILD_LOG>(devices.front()), HasSubstr("VALUE"));
    EXPECT_THAT(program.getBuildInfo<CL_PROGRAM_BUILD_LOG>(devices.back()),
                testing::Not(HasSubstr("error")));

    const cl::Buffer out = bench.buffer_of({0});
    const cl::Kernel run = Workbench::kernel_of(program, "run", out);
    EXPECT_REFUSED(CL_INVALID_PROGRAM_EXECUTABLE, bench.launch(run, 1));
    Workbench::launch_on({bench.context, devices.back()}, run, 1).wait();
    EXPECT_THAT(bench.read(out), ElementsAre(4));
}

TEST(ProgramOfSeveralDevices, EachDefinesTheMacrosOfTheExtensionsThatItReports) {
    const std::vector<cl::Device> devices = all_devices();
    const Workbench bench(devices);
    const cl::Program program = bench.built(R"(
        #ifdef cl_khr_fp64
        typedef double real;
        #else
        typedef float real;
        #endif
        kernel void run(global uint* out) { *out = sizeof(real); })");
    const cl::Buffer out = bench.buffer_of({0});
    const cl::Kernel run = Workbench::kernel_of(program, "run", out);
    for (const cl::Device& device : devices) {
        const bool has_doubles = device.getInfo<CL_DEVICE_DOUBLE_FP_CONFIG>() != 0;
        const cl::CommandQueue queue(bench.context, device);
        // The virtual device's members take turns.
        for (std::size_t turn = 0; turn < devices.size(); ++turn) {
            Workbench::launch_on(queue, run, 1).wait();
            EXPECT_THAT(bench.read(out), ElementsAre(has_doubles ? 8 : 4));
        }
    }
}

}  // namespace
}  // namespace platform_test
