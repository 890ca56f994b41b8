// The mock must catch the mistakes that the other tests count on it to catch.

#include <gtest/gtest.h>

#include <array>
#include <string>

#include "drivers/cuda/api.hpp"
#include "mock/controls.hpp"

namespace polyglaze::test {

using cuda::Address;
using cuda::Status;

extern "C" {
Status cuDevicePrimaryCtxRetain(void** context, int device);
Status cuDevicePrimaryCtxRelease_v2(int device);
Status cuCtxSetCurrent(void* context);
Status cuMemAlloc_v2(Address* address, std::size_t bytes);
Status cuMemFree_v2(Address address);
Status cuMemcpyAsync(void* to, Address from, std::size_t bytes, void* stream);
Status cuStreamCreate(void** stream, unsigned flags);
Status cuStreamDestroy_v2(void* stream);
Status cuStreamSynchronize(void* stream);
Status cuStreamBeginCapture_v2(void* stream, int mode);
Status cuStreamEndCapture(void* stream, void** graph);
Status cuModuleLoadDataEx(void** module, const char* text, unsigned count, int* options,
                          void** values);
Status cuModuleUnload(void* module);
Status cuModuleGetFunction(void** function, void* module, const char* name);
Status cuLaunchKernel(void* function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                      unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                      void* stream, void** parameters, void** extra);
}

namespace {

constexpr unsigned thread_count = 64;
using ThreadWords = std::array<std::uint32_t, thread_count>;

/// Has two streams, and a word of memory for each thread.
class MockCuda : public testing::Test {
protected:
    /// No other test opens this device, so releasing it ends the loss of its context.
    static constexpr int device = 2;

    MockCuda() {
        void* context = nullptr;
        cuDevicePrimaryCtxRetain(&context, device);
        cuCtxSetCurrent(context);
        cuMemAlloc_v2(&words, sizeof(ThreadWords));
        cuStreamCreate(&stream, cuda::stream_non_blocking);
        cuStreamCreate(&other_stream, cuda::stream_non_blocking);
    }

    ~MockCuda() override {
        cuStreamDestroy_v2(other_stream);
        cuStreamDestroy_v2(stream);
        cuMemFree_v2(words);
        cuCtxSetCurrent(nullptr);
        cuDevicePrimaryCtxRelease_v2(device);
    }

    /// Each thread runs `body` with its number in %id and %r, and then stores %r in its word.
    void launch(const std::string& body) {
        const std::string text = R"(.version 6.0 .target sm_50 .address_size 64
            .entry run(.param .u64 words) {
                .reg .b32 %id, %r, %cell; .reg .b64 %place; .reg .pred %p;
                .shared .b32 cells[64];
                ld.param.u64 %place, [words];
                mov.u32 %id, %tid.x;
                mov.u32 %r, %id;
                mad.wide.u32 %place, %id, 4, %place;)" +
                                 body + "st.global.u32 [%place], %r; }";
        void* module = nullptr;
        void* function = nullptr;
        void* parameter = &words;
        ASSERT_EQ(cuModuleLoadDataEx(&module, text.c_str(), 0, nullptr, nullptr), Status::success);
        cuModuleGetFunction(&function, module, "run");
        EXPECT_EQ(
            cuLaunchKernel(function, 1, 1, 1, thread_count, 1, 1, 0, stream, &parameter, nullptr),
            Status::success);
        cuModuleUnload(module);
    }

    ThreadWords read_on(void* reader) const {
        ThreadWords result{};
        EXPECT_EQ(cuMemcpyAsync(result.data(), words, sizeof result, reader), Status::success);
        return result;
    }

    template <class Function>
    static ThreadWords for_each_thread(const Function& function) {
        ThreadWords result{};
        for (unsigned id = 0; id < thread_count; ++id) {
            result.at(id) = function(id);
        }
        return result;
    }

    Address words = 0;
    void* stream = nullptr;
    void* other_stream = nullptr;
};

TEST_F(MockCuda, AStreamThatDoesNotWaitSeesNoResult) {
    const ThreadWords ids = for_each_thread([](unsigned id) { return id; });
    launch("");
    EXPECT_NE(read_on(other_stream), ids);
    EXPECT_GT(mock_cuda_count("pending"), 0);
    EXPECT_EQ(read_on(stream), ids);
}

TEST_F(MockCuda, AnEarlyFreeLosesTheContext) {
    launch("");
    cuMemFree_v2(words);
    EXPECT_EQ(cuStreamSynchronize(stream), Status::illegal_address);
    EXPECT_EQ(cuStreamSynchronize(other_stream), Status::illegal_address);
}

TEST_F(MockCuda, AnAccessBeyondAnAllocationLosesTheContext) {
    launch("ld.global.u32 %r, [%place+4];");
    EXPECT_EQ(cuStreamSynchronize(stream), Status::illegal_address);
}

TEST_F(MockCuda, SoDoesAMisalignedAccess) {
    launch("ld.global.u16 %r, [%place+1];");
    EXPECT_EQ(cuStreamSynchronize(stream), Status::misaligned_address);
}

TEST_F(MockCuda, WarpsSeeEachOthersStoresOnlyAfterABarrier) {
    const std::string store = "mad.lo.u32 %cell, %id, 4, cells; st.shared.u32 [%cell], %id;";
    const std::string load = "xor.b32 %cell, %cell, 128; ld.shared.u32 %r, [%cell];";
    const ThreadWords exchanged = for_each_thread([](unsigned id) { return id ^ 32; });
    launch(store + "bar.sync 0;" + load);
    EXPECT_EQ(read_on(stream), exchanged);
    launch(store + load);
    EXPECT_NE(read_on(stream), exchanged);
}

TEST_F(MockCuda, LanesExchangeDataAndMeetAgainAfterABranch) {
    launch("shfl.sync.down.b32 %r, %id, 3, 31, -1;");
    EXPECT_EQ(read_on(stream),
              for_each_thread([](unsigned id) { return id % 32 < 29 ? id + 3 : id; }));

    launch(
        "setp.ge.u32 %p, %laneid, 4; @%p bra rest; activemask.b32 %r;"
        "rest: vote.sync.ballot.b32 %cell, !%p, -1;"
        "add.u32 %r, %r, %cell;");
    EXPECT_EQ(read_on(stream),
              for_each_thread([](unsigned id) { return (id % 32 < 4 ? 15 : id) + 15; }));
}

TEST_F(MockCuda, AnAllocationEndsAStrictCapture) {
    Address address = 0;
    void* graph = nullptr;
    ASSERT_EQ(cuStreamBeginCapture_v2(stream, 0), Status::success);
    EXPECT_EQ(cuMemAlloc_v2(&address, 4), Status::first_capture_error);
    EXPECT_NE(cuStreamEndCapture(stream, &graph), Status::success);
}

}  // namespace
}  // namespace polyglaze::test
