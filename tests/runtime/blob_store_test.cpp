#include "base/blob_store.hpp"

#include <gtest/gtest.h>
#include <sys/resource.h>

#include <atomic>
#include <csignal>
#include <thread>

#include "common/scratch_folder.hpp"
#include "os/files.hpp"

namespace polyglaze::test {
namespace {

namespace fs = std::filesystem;
using base::BlobStore;
using base::digest;

/// Makes writes stop short, as on a full disk. Permissions would not hold back the superuser.
class FileSizeLimit {
public:
    explicit FileSizeLimit(rlim_t bytes) : handler_(std::signal(SIGXFSZ, SIG_IGN)) {
        getrlimit(RLIMIT_FSIZE, &before_);
        const rlimit limit{bytes, before_.rlim_max};
        setrlimit(RLIMIT_FSIZE, &limit);
    }

    ~FileSizeLimit() {
        setrlimit(RLIMIT_FSIZE, &before_);
        static_cast<void>(std::signal(SIGXFSZ, handler_));
    }

private:
    void (*handler_)(int);
    rlimit before_{};
};

class BlobStoreTest : public testing::Test {
protected:
    static constexpr std::uint64_t limit = 3'500;  // Three blobs fit.

    bool holds(std::string_view name) const { return store.load(digest(name)).has_value(); }

    const std::string blob = std::string(999, 'x') + '\0';
    ScratchFolder folder;
    BlobStore store{folder.path(), limit};
};

TEST_F(BlobStoreTest, AnotherStoreOnTheFolderLoadsWhatWasSaved) {
    BlobStore(folder.path() / "not/yet/made", limit).save(digest("a"), blob);
    const BlobStore other(folder.path() / "not/yet/made", limit);

    EXPECT_EQ(other.load(digest("a")), blob);
    EXPECT_EQ(other.load(digest("b")), std::nullopt);
}

TEST_F(BlobStoreTest, AnyChangedByteAndAnyOtherLengthIsAMiss) {
    store.save(digest("a"), "a short blob");
    const fs::path file = folder.files().at(0);
    const std::string whole = os::read_file(file, limit);

    for (std::size_t position = 0; position < whole.size(); ++position) {
        std::string changed = whole;
        changed[position] ^= 1;
        os::write_file(file, changed);
        EXPECT_FALSE(holds("a")) << "changed at " << position;
        os::write_file(file, whole.substr(0, position));
        EXPECT_FALSE(holds("a")) << "cut at " << position;
    }
    os::write_file(file, whole + "more");
    EXPECT_FALSE(holds("a"));
}

TEST_F(BlobStoreTest, AnEntryUnderAnotherKeysNameIsAMiss) {
    store.save(digest("a"), blob);
    store.save(digest("b"), blob);
    const auto files = folder.files();
    fs::rename(files.at(0), files.at(1));

    EXPECT_FALSE(holds("a"));
    EXPECT_FALSE(holds("b"));
}

TEST_F(BlobStoreTest, DropsTheLeastRecentlyUsedBeyondItsLimit) {
    for (const char* name : {"a", "b", "c"}) {
        store.save(digest(name), blob);
    }
    ASSERT_TRUE(holds("a"));
    store.save(digest("d"), blob);

    EXPECT_FALSE(holds("b"));
    EXPECT_TRUE(holds("a") && holds("c") && holds("d"));
    EXPECT_EQ(store.usage().entries, 3);
    EXPECT_LE(store.usage().bytes, limit);
}

TEST_F(BlobStoreTest, ANewEntryIsNewerThanThoseJustLoaded) {
    for (const char* name : {"a", "b", "c"}) {
        store.save(digest(name), blob);
        ASSERT_TRUE(holds(name));
    }
    store.save(digest("d"), blob);

    EXPECT_TRUE(holds("d"));
}

TEST_F(BlobStoreTest, ABlobBeyondTheLimitEvictsNothing) {
    store.save(digest("a"), blob);
    store.save(digest("huge"), std::string(limit, 'x'));

    EXPECT_TRUE(holds("a"));
    EXPECT_FALSE(holds("huge"));
}

TEST_F(BlobStoreTest, AFullDiskKeepsTheOldEntryAndLeavesNoPartialFile) {
    store.save(digest("a"), "old");
    {
        const FileSizeLimit full(blob.size() / 2);
        store.save(digest("a"), blob);
    }
    EXPECT_EQ(store.load(digest("a")), "old");
    EXPECT_EQ(folder.files().size(), 1);
}

TEST_F(BlobStoreTest, WithoutAUsableFolderItStoresNothing) {
    os::write_file(folder.path() / "file", "");
    for (const fs::path& unusable : {fs::path(), folder.path() / "file"}) {
        const BlobStore without_folder(unusable, limit);
        without_folder.save(digest("a"), blob);
        EXPECT_EQ(without_folder.load(digest("a")), std::nullopt);
        EXPECT_EQ(without_folder.usage().entries, 0);
    }
}

TEST_F(BlobStoreTest, RemovesADraftOnlyOnceItsWriterMustBeDead) {
    const fs::path abandoned = folder.path() / "abandoned.pgzdraft";
    const fs::path in_progress = folder.path() / "in_progress.pgzdraft";
    os::write_file(abandoned, blob);
    os::write_file(in_progress, blob);
    fs::last_write_time(abandoned, fs::file_time_type::clock::now() - std::chrono::hours(1));
    store.save(digest("a"), blob);

    EXPECT_FALSE(fs::exists(abandoned));
    EXPECT_TRUE(fs::exists(in_progress));
}

TEST_F(BlobStoreTest, LeavesOtherPeoplesFilesAlone) {
    const fs::path foreign = folder.path() / "notes.txt";
    os::write_file(foreign, std::string(2 * limit, 'x'));
    store.save(digest("a"), blob);
    EXPECT_EQ(store.usage().entries, 1);

    store.clear();
    EXPECT_EQ(folder.files(), std::vector{foreign});
}

TEST_F(BlobStoreTest, AnEntryIsAlwaysWholeWhileOthersReplaceIt) {
    std::atomic<int> misses = 0;
    const auto replace_and_load = [&](char letter) {
        for (int round = 0; round < 100; ++round) {
            store.save(digest("a"), std::string(1000, letter));
            misses += holds("a") ? 0 : 1;
        }
    };
    {
        const std::jthread first(replace_and_load, 'x');
        const std::jthread second(replace_and_load, 'y');
    }
    EXPECT_EQ(misses, 0);
}

}  // namespace
}  // namespace polyglaze::test
