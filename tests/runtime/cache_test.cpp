#include "runtime/devices/cache.hpp"

#include <gtest/gtest.h>

#include <atomic>
#include <latch>
#include <thread>

#include "common/raises.hpp"
#include "common/scratch_folder.hpp"

namespace polyglaze::test {
namespace {

using runtime::Cache;
using Text = std::shared_ptr<const std::string>;

class CacheTest : public testing::Test {
protected:
    /// Returns the cache that a new process would have: the same disk, and nothing in memory.
    Cache restart(std::size_t objects_in_memory = 8) const {
        return {base::BlobStore(folder.path(), 1 << 20), "1", objects_in_memory};
    }

    /// The object for a key is the text of its inputs.
    Text get(Cache& from, const Cache::Key& key) {
        const auto make = [&] {
            ++made;
            while_making();
            return Cache::Made<std::string>{std::make_shared<std::string>(key.inputs), key.inputs};
        };
        const auto restore = [&](std::string_view bytes) {
            ++restored;
            return std::make_shared<std::string>(bytes);
        };
        return from.get<std::string>(key, make, restore);
    }

    ScratchFolder folder;
    Cache cache = restart();
    std::atomic<int> made = 0;
    std::atomic<int> restored = 0;
    std::function<void()> while_making = [] {};
};

TEST_F(CacheTest, TriesMemoryAndThenTheDisk) {
    const Text first = get(cache, {"a"});
    EXPECT_EQ(get(cache, {"a"}), first);
    EXPECT_EQ(restored, 0);

    Cache later = restart();
    EXPECT_EQ(*get(later, {"a"}), "a");
    EXPECT_EQ(restored, 1);
    EXPECT_EQ(made, 1);
}

TEST_F(CacheTest, OwnersShareTheDiskButNotObjects) {
    const Text first = get(cache, {"a", 1});

    EXPECT_NE(get(cache, {"a", 2}), first);
    EXPECT_EQ(made, 1);
}

TEST_F(CacheTest, AnObjectWithoutBytesStaysOffTheDisk) {
    get(cache, {""});
    get(cache, {""});

    EXPECT_EQ(made, 1);
    EXPECT_EQ(cache.disk().usage().entries, 0);
}

TEST_F(CacheTest, OneThreadMakesWhatManyWant) {
    std::vector<Text> results(8);
    std::latch all_asking(std::ssize(results));
    while_making = [&] { all_asking.wait(); };
    {
        std::vector<std::jthread> threads;
        threads.reserve(results.size());
        for (Text& result : results) {
            threads.emplace_back([&] {
                all_asking.count_down();
                result = get(cache, {"a"});
            });
        }
    }
    EXPECT_EQ(made, 1);
    EXPECT_EQ(results, std::vector(results.size(), get(cache, {"a"})));
}

TEST_F(CacheTest, DifferentThingsAreMadeAtOnce) {
    std::latch both_making(2);
    while_making = [&] { both_making.arrive_and_wait(); };
    {
        const std::jthread other([&] { get(cache, {"a"}); });
        get(cache, {"b"});
    }
    EXPECT_EQ(made, 2);
}

TEST_F(CacheTest, ABadProgramIsBuiltOnlyOnce) {
    while_making = [] { throw Error(ErrorCode::build_failed, "the log"); };
    for (int call = 0; call < 10'000; ++call) {
        ASSERT_TRUE(raises([&] { get(cache, {"a"}); }, {ErrorCode::build_failed}, {"the log"}));
    }
    EXPECT_EQ(made, 1);
    EXPECT_EQ(cache.disk().usage().entries, 0);
}

TEST_F(CacheTest, ATransientErrorIsNotRemembered) {
    while_making = [] { throw Error(ErrorCode::out_of_memory, "for now"); };
    EXPECT_TRUE(raises([&] { get(cache, {"a"}); }, {ErrorCode::out_of_memory}, {"for now"}));
    while_making = [] { throw std::bad_alloc(); };
    EXPECT_THROW(get(cache, {"a"}), std::bad_alloc);

    while_making = [] {};
    EXPECT_EQ(*get(cache, {"a"}), "a");
}

TEST_F(CacheTest, MemoryHoldsOnlyTheMostRecentlyUsed) {
    Cache limited = restart(2);
    const std::weak_ptr<const std::string> a = get(limited, {"a"});
    const std::weak_ptr<const std::string> b = get(limited, {"b"});
    get(limited, {"a"});
    get(limited, {"c"});

    EXPECT_FALSE(a.expired());
    EXPECT_TRUE(b.expired());
}

TEST_F(CacheTest, ClearingEmptiesMemoryAndTheDisk) {
    get(cache, {"a"});
    cache.clear();
    get(cache, {"a"});

    EXPECT_EQ(made, 2);
}

}  // namespace
}  // namespace polyglaze::test
