// The OpenCL driver, on every device that the machine has.

#include <gtest/gtest.h>

#include <numeric>

#include "base/text.hpp"
#include "common/raises.hpp"
#include "drivers/opencl/device.hpp"
#include "drivers/opencl/discovery.hpp"
#include "drivers/opencl/driver.hpp"
#include "drivers/opencl/memory.hpp"

namespace polyglaze::test {
namespace {

using Bytes = std::vector<std::byte>;
using Numbers = std::vector<std::uint32_t>;

const std::vector<hal::Adapter>& adapters() {
    static const hal::Discovery found =
        opencl::discover(opencl::vendors_of(opencl::VendorSearch::from_environment()));
    return found.adapters;
}

Bytes counting_bytes(std::size_t count) {
    Bytes bytes(count);
    for (std::size_t i = 0; i < count; ++i) {
        bytes[i] = static_cast<std::byte>(i % 251);
    }
    return bytes;
}

hal::ProgramSource scale_and_add() {
    return {.format = hal::CodeFormat::opencl_c,
            .bytes = R"(
                kernel void scale_and_add(global uint* numbers, uint addend) {
                    size_t row = get_global_id(2) * get_global_size(1) + get_global_id(1);
                    size_t i = row * get_global_size(0) + get_global_id(0);
                    numbers[i] = numbers[i] * SCALE + addend;
                })",
            .entry_point = "scale_and_add",
            .options = "-DSCALE=3"};
}

class OpenClDriver : public testing::TestWithParam<std::size_t> {
protected:
    struct Run {
        Numbers result;
        std::array<hal::FencePtr, 3> fences;  // The upload, the kernel and the download.
    };

    static inline const hal::Grid grid{.groups = {16, 4, 2}, .group_size = {8, 2, 1}};
    static constexpr std::size_t invocations = 2048;

    /// Runs `scale_and_add` on the numbers from 0 up, ordered by fences alone.
    Run run(hal::Program& program, std::uint32_t addend) const {
        Numbers input(invocations);
        std::iota(input.begin(), input.end(), 0);
        Numbers output(invocations);
        const hal::Region all{.row_bytes = invocations * sizeof(std::uint32_t)};
        const auto memory = device->allocate(all.row_bytes);
        const std::array<hal::Argument, 2> arguments{memory.get(),
                                                     std::as_bytes(std::span(&addend, 1))};

        const auto up = device->upload(*memory, std::as_bytes(std::span(input)).data(), all, {});
        const auto kernel = device->launch(program, arguments, grid, {&up, 1});
        std::byte* const destination = std::as_writable_bytes(std::span(output)).data();
        const auto down = device->download(destination, *memory, all, {&kernel, 1});
        down->wait();
        return {std::move(output), {up, kernel, down}};
    }

    static Numbers expected(std::uint32_t addend) {
        Numbers numbers(invocations);
        for (std::uint32_t i = 0; i < invocations; ++i) {
            numbers[i] = i * 3 + addend;
        }
        return numbers;
    }

    void SetUp() override {
        ASSERT_FALSE(adapters().empty()) << "these tests need an OpenCL driver, such as PoCL";
        device = adapters().at(GetParam()).open();
    }

    std::unique_ptr<hal::Device> device;
};

TEST_P(OpenClDriver, DescribesItsDevice) {
    const DeviceInfo& info = adapters().at(GetParam()).info;

    EXPECT_EQ(info.api, "opencl");
    EXPECT_NE(info.name, "");
    EXPECT_EQ(info.name.find('\0'), std::string::npos);
    EXPECT_NE(info.driver.find("OpenCL"), std::string::npos);
    EXPECT_GT(info.limits.max_allocation, 0);
    EXPECT_GE(info.limits.memory, info.limits.max_allocation);
    EXPECT_GT(info.limits.max_group_size, 0);
    EXPECT_GT(info.limits.compute_units, 0);
}

// The offset is not on a row's start, and the last row ends with the memory.
constexpr hal::Region window{
    .offset = 2 * 40 + 33, .row_bytes = 7, .rows = 3, .device_pitch = 40, .host_pitch = 11};
constexpr hal::Region whole{.row_bytes = 200};

/// Calls `visit` with the host's and the device's index of every byte in `window`.
void for_each_in_window(const std::function<void(std::size_t, std::size_t)>& visit) {
    for (std::size_t row = 0; row < window.rows; ++row) {
        for (std::size_t column = 0; column < window.row_bytes; ++column) {
            visit(row * window.host_pitch + column,
                  window.offset + row * window.device_pitch + column);
        }
    }
}

TEST_P(OpenClDriver, APitchedUploadTouchesOnlyItsRegion) {
    const Bytes rows = counting_bytes(window.rows * window.host_pitch);
    Bytes wanted(whole.row_bytes, std::byte{0xFF});
    const auto memory = device->allocate(whole.row_bytes);
    device->upload(*memory, wanted.data(), whole, {})->wait();

    const auto uploaded = device->upload(*memory, rows.data(), window, {});
    Bytes contents(whole.row_bytes);
    device->download(contents.data(), *memory, whole, {&uploaded, 1})->wait();

    for_each_in_window([&](std::size_t here, std::size_t there) { wanted[there] = rows[here]; });
    EXPECT_EQ(contents, wanted);
}

TEST_P(OpenClDriver, APitchedDownloadLeavesThePaddingAlone) {
    const Bytes contents = counting_bytes(whole.row_bytes);
    const auto memory = device->allocate(whole.row_bytes);
    const auto uploaded = device->upload(*memory, contents.data(), whole, {});

    Bytes rows(window.rows * window.host_pitch, std::byte{0xFF});
    Bytes wanted = rows;
    device->download(rows.data(), *memory, window, {&uploaded, 1})->wait();

    for_each_in_window(
        [&](std::size_t here, std::size_t there) { wanted[here] = contents[there]; });
    EXPECT_EQ(rows, wanted);
}

TEST_P(OpenClDriver, TransfersThroughPinnedMemory) {
    const Bytes contents = counting_bytes(whole.row_bytes);
    const auto pinned = device->allocate_pinned(2 * whole.row_bytes);
    const auto memory = device->allocate(whole.row_bytes);
    std::byte* const second_half = std::ranges::copy(contents, pinned->host_address()).out;

    const auto uploaded = device->upload(*memory, pinned->host_address(), whole, {});
    device->download(second_half, *memory, whole, {&uploaded, 1})->wait();

    EXPECT_EQ(Bytes(second_half, second_half + whole.row_bytes), contents);
    EXPECT_EQ(memory->host_address(), nullptr);
}

TEST_P(OpenClDriver, RunsAKernelFromSourceAndFromItsBinaryInANewContext) {
    const hal::ProgramSource source = scale_and_add();
    const auto built = device->build(source);
    EXPECT_EQ(run(*built, 5).result, expected(5));

    const std::string binary = built->binary();
    ASSERT_NE(binary, "");
    device = adapters().at(GetParam()).open();
    EXPECT_EQ(
        run(*device->build(
                {hal::CodeFormat::driver_binary, binary, {}, source.entry_point, source.options}),
            7)
            .result,
        expected(7));
}

TEST_P(OpenClDriver, TimesWorkOnTheHostsClock) {
    const auto program = device->build(scale_and_add());
    const auto before = base::Clock::now();
    const Run finished = run(*program, 0);
    const auto after = base::Clock::now();
    const auto slack = std::chrono::seconds(1);  // Enough for any drift, but not for another epoch.

    for (const hal::FencePtr& fence : finished.fences) {
        const base::Interval interval = fence->timing();
        EXPECT_TRUE(fence->finished());
        EXPECT_TRUE(before <= interval.start);
        EXPECT_TRUE(interval.start <= interval.end);
        EXPECT_TRUE(interval.end <= after + slack);
    }
}

TEST_P(OpenClDriver, AFailedBuildGivesTheWholeLog) {
    const std::string padding(2'000, 'x');
    hal::ProgramSource source{.format = hal::CodeFormat::opencl_c,
                              .bytes = "kernel void broken(global int* out) {\n",
                              .entry_point = "broken"};
    for (int error = 0; error < 10; ++error) {
        base::append_line(source.bytes, "out[{0}] = missing_{0}_{1};", error, padding);
    }
    source.bytes += "}\n";

    for (const char* name : {"missing_0_", "missing_9_"}) {
        EXPECT_TRUE(
            raises([&] { device->build(source); }, {ErrorCode::build_failed}, {name + padding}));
    }
}

TEST_P(OpenClDriver, AnErrorNamesTheCallAndTheStatus) {
    EXPECT_TRUE(raises(
        [&] {
            device->build({hal::CodeFormat::driver_binary, "", {}, "absent"});
        },
        {ErrorCode::device_failed}, {"clCreateProgramWithBinary failed with CL_INVALID_VALUE"}));
}

TEST_P(OpenClDriver, AHandleHoldsExactlyOneReference) {
    const auto memory = device->allocate(16);
    cl_mem raw = opencl::buffer_of(*memory);
    const auto references = [raw] {
        return opencl::query<cl_uint>(opencl::api(raw).clGetMemObjectInfo, raw,
                                      CL_MEM_REFERENCE_COUNT);
    };
    const cl_uint before = references();
    {
        opencl::api(raw).clRetainMemObject(raw);
        const opencl::Buffer adopted(raw);
        EXPECT_EQ(references(), before + 1);

        opencl::Buffer copied = adopted;
        EXPECT_EQ(references(), before + 2);

        opencl::Buffer moved = std::move(copied);
        EXPECT_EQ(references(), before + 2);

        moved = adopted;
        EXPECT_EQ(references(), before + 2);

        moved = {};
        EXPECT_EQ(references(), before + 1);
    }
    EXPECT_EQ(references(), before);
}

TEST_P(OpenClDriver, AWindowOnAReadOnlyBufferIsReadOnly) {
    const opencl::Context& context = static_cast<opencl::Device&>(*device).context();
    opencl::DeviceMemory memory(opencl::create<opencl::Buffer>(
        "clCreateBuffer", context->clCreateBuffer, context.get(), CL_MEM_READ_ONLY, 64, nullptr));

    EXPECT_FALSE(memory.window({.bytes = 16})->is_writable());
}

/// While it lives, an object's calls go through a copy of its vendor's table, which may be changed.
class ChangedDispatch {
public:
    explicit ChangedDispatch(void* object)
        : table(opencl::api(object)),
          slot_(static_cast<const cl_icd_dispatch**>(object)),
          original_(std::exchange(*slot_, &table)) {}
    ~ChangedDispatch() { *slot_ = original_; }

    ChangedDispatch(const ChangedDispatch&) = delete;
    ChangedDispatch& operator=(const ChangedDispatch&) = delete;

    cl_icd_dispatch table;

private:
    const cl_icd_dispatch** slot_;
    const cl_icd_dispatch* original_;
};

TEST_P(OpenClDriver, ImportingAnEventFlushesItsQueue) {
    auto* const queue = static_cast<cl_command_queue>(opencl::share_handles(*device)->queue);
    cl_event marker = nullptr;
    opencl::api(queue).clEnqueueMarkerWithWaitList(queue, 0, nullptr, &marker);
    const opencl::Event owner(marker);
    owner->clWaitForEvents(1, &marker);

    static decltype(&clGetEventInfo) describe = nullptr;
    describe = owner->clGetEventInfo;
    ChangedDispatch of_event(marker);
    of_event.table.clGetEventInfo = [](cl_event event, cl_event_info what, std::size_t capacity,
                                       void* value, std::size_t* size) {
        const cl_int status = describe(event, what, capacity, value, size);
        if (what == CL_EVENT_COMMAND_EXECUTION_STATUS) {
            *static_cast<cl_int*>(value) = CL_QUEUED;
        }
        return status;
    };
    static int flushes = 0;
    ChangedDispatch of_queue(queue);
    of_queue.table.clFlush = [](cl_command_queue) {
        ++flushes;
        return CL_SUCCESS;
    };

    device->import_fence({.handle = reinterpret_cast<std::uintptr_t>(marker)});
    EXPECT_EQ(std::exchange(flushes, 0), 1);
}

// The scheduler issues a task again after `out_of_memory`, and the kernel would then run twice.
TEST_P(OpenClDriver, AFlushThatFailsIsNoLackOfMemory) {
    auto* const queue = static_cast<cl_command_queue>(opencl::share_handles(*device)->queue);
    const auto from = device->allocate(16);
    const auto to = device->allocate(16);
    ChangedDispatch of_queue(queue);
    of_queue.table.clFlush = [](cl_command_queue) { return CL_OUT_OF_RESOURCES; };

    EXPECT_TRUE(raises([&] { device->copy(*to, *from, {.row_bytes = 16}, {}); },
                       {ErrorCode::device_failed}, {"clFlush"}));
    opencl::api(queue).clFinish(queue);
}

// With no device there is still one instance, so that the tests fail instead of vanishing.
INSTANTIATE_TEST_SUITE_P(EveryDevice, OpenClDriver,
                         testing::Range<std::size_t>(0,
                                                     std::max<std::size_t>(adapters().size(), 1)));

TEST(OpenClStatus, EveryStandardCodeHasAName) {
    for (cl_int status = CL_SUCCESS; status >= CL_MAX_SIZE_RESTRICTION_EXCEEDED; --status) {
        const bool unassigned =
            status < CL_KERNEL_ARG_INFO_NOT_AVAILABLE && status > CL_INVALID_VALUE;
        EXPECT_NE(opencl::status_name(status).starts_with("CL_"), unassigned) << status;
    }
    EXPECT_EQ(opencl::status_name(CL_INVALID_VALUE), "CL_INVALID_VALUE");
    EXPECT_EQ(opencl::status_name(-9999), "vendor status -9999");
}

TEST(OpenClStatus, ARefusedAllocationIsOutOfMemory) {
    EXPECT_TRUE(raises([] { opencl::check(CL_MEM_OBJECT_ALLOCATION_FAILURE, "a call"); },
                       {ErrorCode::out_of_memory}, {"CL_MEM_OBJECT_ALLOCATION_FAILURE"}));
}

}  // namespace
}  // namespace polyglaze::test
