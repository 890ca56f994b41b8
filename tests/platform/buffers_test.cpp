#include "platform_case.hpp"

namespace platform_test {
namespace {

class Buffers : public OnEachDevice {
protected:
    /// The alignment of a sub-buffer, in words.
    std::size_t aligned() const { return device.getInfo<CL_DEVICE_MEM_BASE_ADDR_ALIGN>() / 32; }

    static cl::Buffer part_of(cl::Buffer whole, std::size_t first, std::size_t count,
                              cl_mem_flags flags = 0) {
        const cl_buffer_region region{first * word, count * word};
        return whole.createSubBuffer(flags, CL_BUFFER_CREATE_TYPE_REGION, &region);
    }

    cl_uint* map(const cl::Buffer& buffer, cl_map_flags flags, std::size_t first,
                 std::size_t count) const {
        return static_cast<cl_uint*>(
            queue.enqueueMapBuffer(buffer, CL_TRUE, flags, first * word, count * word));
    }

    /// A buffer for each way to create one with those words, which must outlive the buffers.
    std::vector<cl::Buffer> each_kind_of(Words& words) const {
        const cl::Buffer allocated(context, CL_MEM_ALLOC_HOST_PTR, words.size() * word);
        queue.enqueueWriteBuffer(allocated, CL_TRUE, 0, words.size() * word, words.data());
        return {plain_buffer_of(words), allocated, buffer_of(words),
                buffer_of(words, CL_MEM_ALLOC_HOST_PTR),
                cl::Buffer(context, CL_MEM_USE_HOST_PTR, words.size() * word, words.data())};
    }
};
RUN_ON_EACH_DEVICE(Buffers);

TEST_P(Buffers, KernelsAndMappingsSeeEachOthersWritesWithEveryHostPointerFlag) {
    Words words = counting(64);
    for (const cl::Buffer& buffer : each_kind_of(words)) {
        SCOPED_TRACE(buffer.getInfo<CL_MEM_FLAGS>());
        const cl::Kernel step_up = kernel("step_up", buffer, 1U);
        launch(step_up, 64);
        Words expected = stepped_up(counting(64), 1);

        cl_uint* const changed = map(buffer, CL_MAP_READ | CL_MAP_WRITE, 8, 4);
        cl_uint* const replaced = map(buffer, CL_MAP_WRITE_INVALIDATE_REGION, 20, 1);
        EXPECT_EQ(buffer.getInfo<CL_MEM_MAP_COUNT>(), 2);
        EXPECT_EQ(changed[3], expected[11]);
        expected[9] = changed[1] = 1000;
        expected[20] = *replaced = 2000;
        queue.enqueueUnmapMemObject(buffer, changed);
        queue.enqueueUnmapMemObject(buffer, replaced);
        EXPECT_REFUSED(CL_INVALID_VALUE, queue.enqueueUnmapMemObject(buffer, replaced));

        launch(step_up, 64);
        EXPECT_EQ(read(buffer), stepped_up(expected, 1));
    }
}

TEST_P(Buffers, TheApplicationsMemoryIsWhereItMapsHoweverItIsAligned) {
    for (const std::size_t shift : {0, 1}) {
        alignas(4096) std::array<cl_uint, 33> words{1, 2, 3, 4};
        const cl::Buffer buffer(context, CL_MEM_USE_HOST_PTR, 32 * word, &words.at(shift));
        const auto program = built("kernel void run(global uint16* v) { v[0] = v[0] + v[0]; }");
        launch(kernel_of(program, "run", buffer), 1);
        cl_uint* const mapped = map(buffer, CL_MAP_READ, 2, 1);
        EXPECT_EQ(mapped, &words.at(shift + 2));
        EXPECT_EQ(*mapped, 2 * (shift + 3));
        queue.enqueueUnmapMemObject(buffer, mapped);
        queue.finish();
    }
}

TEST_P(Buffers, APartlyWrittenWriteOnlyBufferKeepsTheRest) {
    const cl::Buffer buffer = buffer_of({1, 2, 3, 4, 5, 6}, CL_MEM_WRITE_ONLY);
    const cl::Kernel write_odd = kernel("write_odd", buffer);
    launch(write_odd, 1);
    launch(write_odd, 2);
    EXPECT_THAT(read(buffer), ElementsAre(1, 7, 3, 7, 5, 6));
}

TEST_P(Buffers, SubBuffersShareTheirParentsBytes) {
    const std::size_t step = aligned();
    Words words = counting(3 * step);
    for (const cl::Buffer& whole : each_kind_of(words)) {
        const cl::Buffer second = part_of(whole, step, step);
        const cl::Buffer third = part_of(whole, 2 * step, step);
        launch(kernel("step_up", whole, 0U), 3 * step);
        launch(kernel("add", second, third), step);
        queue.enqueueFillBuffer(second, cl_uint{9}, word, word);
        Words expected = stepped_up(counting(3 * step), 0);
        for (std::size_t i = 0; i < step; ++i) {
            expected[2 * step + i] += expected[step + i];
        }
        expected[step + 1] = 9;
        EXPECT_EQ(read(whole), expected);
        cl_uint* const mapped = map(third, CL_MAP_READ, 1, 1);
        EXPECT_EQ(*mapped, expected[2 * step + 1]);
        queue.enqueueUnmapMemObject(third, mapped);
        queue.finish();
    }
}

TEST_P(Buffers, ASubBufferIsChecked) {
    const cl::Buffer whole(context, CL_MEM_READ_ONLY | CL_MEM_HOST_WRITE_ONLY,
                           4 * aligned() * word);
    EXPECT_REFUSED(CL_MISALIGNED_SUB_BUFFER_OFFSET, part_of(whole, 1, 1));
    EXPECT_REFUSED(CL_INVALID_VALUE, part_of(whole, aligned(), 4 * aligned()));
    EXPECT_REFUSED(CL_INVALID_BUFFER_SIZE, part_of(whole, 0, 0));
    EXPECT_REFUSED(CL_INVALID_VALUE, part_of(whole, 0, 1, CL_MEM_READ_WRITE));
    const cl::Buffer part = part_of(whole, aligned(), aligned());
    EXPECT_EQ(part.getInfo<CL_MEM_FLAGS>(), whole.getInfo<CL_MEM_FLAGS>());
    EXPECT_REFUSED(CL_INVALID_MEM_OBJECT, part_of(part, 0, 1));
    EXPECT_REFUSED(CL_INVALID_OPERATION, read(part));
    EXPECT_REFUSED(CL_MEM_COPY_OVERLAP,
                   queue.enqueueCopyBuffer(part, whole, 0, aligned() * word, 4));
}

TEST_P(Buffers, RectanglesMoveOnlyTheirOwnBytes) {
    using Triple = cl::array<std::size_t, 3>;
    constexpr std::size_t row = 4 * word;
    const cl::Buffer grid = buffer_of(Words(16));
    const Words patch = counting(6, 1);
    queue.enqueueWriteBufferRect(grid, CL_FALSE, Triple{0, 1, 0}, Triple{word, 0, 0},
                                 Triple{2 * word, 2, 1}, row, 0, 3 * word, 0, patch.data());
    // The destination's rows lie between those of the source.
    queue.enqueueCopyBufferRect(grid, grid, Triple{0, 1, 0}, Triple{2 * word, 1, 0},
                                Triple{2 * word, 2, 1}, row, 0, row, 0);
    EXPECT_THAT(read(grid), ElementsAre(0, 0, 0, 0, 2, 3, 2, 3, 5, 6, 5, 6, 0, 0, 0, 0));

    Words column(4, 9);
    queue.enqueueReadBufferRect(grid, CL_TRUE, Triple{word, 1, 0}, Triple{}, Triple{word, 2, 1},
                                row, 0, 2 * word, 0, column.data());
    EXPECT_THAT(column, ElementsAre(3, 9, 6, 9));
    EXPECT_REFUSED(CL_MEM_COPY_OVERLAP,
                   queue.enqueueCopyBufferRect(grid, grid, Triple{}, Triple{word, 1, 0},
                                               Triple{2 * word, 2, 1}, row, 0, row, 0));
    EXPECT_REFUSED(CL_INVALID_VALUE, queue.enqueueReadBufferRect(
                                         grid, CL_TRUE, Triple{0, SIZE_MAX / row + 1, 0}, Triple{},
                                         Triple{word, 1, 1}, row, 0, 0, 0, column.data()));
}

TEST_P(Buffers, MigrationKeepsTheContents) {
    const cl::Buffer buffer = plain_buffer_of(counting(8));
    for (const cl_mem_migration_flags flags : {CL_MIGRATE_MEM_OBJECT_HOST, 0}) {
        launch(kernel("step_up", buffer, 2U), 8);
        queue.enqueueMigrateMemObjects({buffer}, flags);
    }
    EXPECT_EQ(read(buffer), stepped_up(stepped_up(counting(8), 2), 2));
}

TEST_P(Buffers, AnOversizedBufferIsRefusedAndWorkGoesOn) {
    const cl_ulong most = device.getInfo<CL_DEVICE_MAX_MEM_ALLOC_SIZE>();
    EXPECT_REFUSED(CL_INVALID_BUFFER_SIZE, cl::Buffer(context, CL_MEM_READ_WRITE, most + 1));
    EXPECT_REFUSED(CL_INVALID_BUFFER_SIZE, cl::Buffer(context, CL_MEM_ALLOC_HOST_PTR, SIZE_MAX));
    EXPECT_THAT(read(buffer_of({4})), ElementsAre(4));
}

}  // namespace
}  // namespace platform_test
