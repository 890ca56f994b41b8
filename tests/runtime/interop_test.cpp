// Work that crosses a device's border: copies and fences between devices, and external memory.

#include <gtest/gtest.h>

#include <future>

#include "common/raises.hpp"
#include "word_tasks.hpp"

namespace polyglaze::test {
namespace {

using runtime::Mode;

class Interop : public WordTaskTest {
protected:
    static runtime::DevicePtr device_that_exchanges_fences() {
        hal::Adapter adapter = fake_adapter();
        adapter.info.exchanges_fence_descriptors = true;
        return fake_device(std::move(adapter));
    }

    /// Submits a task on `gpu` and one on `second_gpu` that must follow it. Both log their number.
    runtime::Event submit_in_order(std::vector<int>& log) {
        runtime::Task later = word_task(second_gpu, [&](const Operands&) { log.push_back(2); });
        later.after = {
            scheduler.submit(word_task(gpu, [&](const Operands&) { log.push_back(1); }), {})};
        return scheduler.submit(std::move(later), {});
    }
};

TEST_F(Interop, APeerCopySkipsTheHost) {
    driver_of(second_gpu).offer_peer_copies();
    fill(gpu, a, first_words);
    increment(second_gpu, a);

    EXPECT_EQ(read(a), (Words{2, 2, 3, 4}));
    EXPECT_EQ(driver_of(second_gpu).counts().peer_copies, 1);
    EXPECT_EQ(transfers(gpu), std::pair(0, 0));
    EXPECT_EQ(transfers(second_gpu), std::pair(0, 1));
}

TEST_F(Interop, WhatTheHostHasIsNotFetchedFromAPeer) {
    driver_of(second_gpu).offer_peer_copies();
    fill(gpu, a, first_words);
    ASSERT_EQ(read(a), first_words);
    copy(second_gpu, a, b);

    EXPECT_EQ(read(b), first_words);
    EXPECT_EQ(driver_of(second_gpu).counts().peer_copies, 0);
}

TEST_F(Interop, AWriterFollowsAPeerCopyOfTheOldBytes) {
    driver_of(second_gpu).offer_peer_copies();
    fill(gpu, a, first_words);
    copy(second_gpu, a, b);
    fill(gpu, a, other_words).wait();

    EXPECT_EQ(read(b), first_words);
}

TEST_F(Interop, APeerCopyPassesOnTheWritersFailure) {
    driver_of(second_gpu).offer_peer_copies();
    fault({a, Mode::overwrite});
    copy(second_gpu, a, b);

    EXPECT_TRUE(raises([&] { read(b); }, {ErrorCode::device_failed}, {"fault"}));
}

TEST_F(Interop, APeerCopyEndsBeforeItsSourceIsReleased) {
    driver_of(second_gpu).offer_peer_copies();
    fill(gpu, a, first_words);
    copy(second_gpu, a, b).wait_until_issued();
    gpu->close(runtime::Device::Closing::release);

    EXPECT_EQ(read(b), first_words);
}

TEST_F(Interop, ADeviceWaitsForAnImportedFenceWithoutTheHost) {
    gpu = device_that_exchanges_fences();
    second_gpu = device_that_exchanges_fences();
    std::vector<int> log;
    const runtime::Event last = submit_in_order(log);

    last.wait_until_issued();
    EXPECT_TRUE(log.empty());  // The fake driver works only while someone waits.
    last.wait();
    EXPECT_EQ(log, (std::vector{1, 2}));
}

TEST_F(Interop, TheHostWaitsIfOnlyOneDeviceExchangesFences) {
    gpu = device_that_exchanges_fences();
    std::vector<int> log;
    const runtime::Event last = submit_in_order(log);

    last.wait_until_issued();
    EXPECT_EQ(log, std::vector{1});
    last.wait();
}

TEST_F(Interop, TheHostWaitsForADownloadOnlyIfUploadsReadEarly) {
    for (const bool reads_early : {false, true}) {
        hal::Adapter adapter = fake_adapter();
        adapter.info.uploads_read_early = reads_early;
        const runtime::DevicePtr device = fake_device(std::move(adapter));
        const runtime::BufferPtr buffer = word_buffer();
        const runtime::Event filled = fill(device, buffer, first_words);
        ASSERT_TRUE(buffer->evict_to_host(*device));  // This queues the download.
        increment(device, buffer).wait_until_issued();

        EXPECT_EQ(filled.has_ended(), reads_early);
        EXPECT_EQ(read(buffer), (Words{2, 2, 3, 4}));
    }
}

TEST_F(Interop, ExternalMemoryKeepsItsOwnerUntilTheWorkHasEnded) {
    Words external = first_words;
    std::promise<Words> deletion;
    std::future<Words> at_deletion = deletion.get_future();
    std::shared_ptr<void> owner(&external, [&](void*) { deletion.set_value(external); });
    runtime::BufferPtr buffer = runtime::Buffer::wrap_external(
        gpu, fake_external_memory(reinterpret_cast<std::byte*>(external.data())), sizeof external,
        std::move(owner));
    EXPECT_EQ(buffer->size(), sizeof external);

    const runtime::Event filled = fill(gpu, buffer, other_words);
    filled.wait_until_issued();
    buffer.reset();
    EXPECT_EQ(at_deletion.wait_for(std::chrono::milliseconds(20)), std::future_status::timeout);
    filled.wait();
    EXPECT_EQ(at_deletion.get(), other_words);
}

}  // namespace
}  // namespace polyglaze::test
