#include "os/command/temporary_folder.hpp"

#include <semaphore.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <mutex>
#include <set>
#include <string>
#include <system_error>
#include <thread>

namespace polyglaze::os {
namespace {

namespace fs = std::filesystem;

// A signal handler may not take a lock, so it only wakes a thread that removes the folders.
std::atomic<int> ending_signal = 0;
sem_t signal_arrived;

void note_ending_signal(int signal) {
    ending_signal = signal;
    sem_post(&signal_arrived);
}

void remove_folder(const fs::path& folder) {
    std::error_code error;
    // Another thread may create a file in the folder meanwhile, so try until the folder has gone.
    do {
        fs::remove_all(folder, error);
    } while (error == std::errc::directory_not_empty);
}

/// The temporary folders that exist now. It removes them when a signal ends the process.
class FolderRegistry {
public:
    /// The registry is never destroyed, since a signal may come during the exit.
    static FolderRegistry& instance() {
        static auto* const only = new FolderRegistry;
        return *only;
    }

    fs::path create(const fs::path& parent) {
        std::string name = parent / ".polyglaze-XXXXXX";
        const std::scoped_lock lock(mutex_);
        if (mkdtemp(name.data()) == nullptr) {
            throw std::system_error(errno, std::generic_category());
        }
        return *folders_.emplace(name).first;
    }

    void remove(const fs::path& folder) {
        const std::scoped_lock lock(mutex_);
        remove_folder(folder);
        folders_.erase(folder);
    }

private:
    FolderRegistry() {
        sem_init(&signal_arrived, 0, 0);
        std::thread([this] { end_process_on_signal(); }).detach();
        for (const int signal : {SIGHUP, SIGINT, SIGPIPE, SIGTERM}) {
            // A signal that the parent ignores, as nohup does, must stay ignored.
            if (std::signal(signal, note_ending_signal) == SIG_IGN) {
                std::signal(signal, SIG_IGN);
            }
        }
    }

    void end_process_on_signal() {
        while (sem_wait(&signal_arrived) != 0) {
        }
        // The lock is held to the end, so that no further folder is made.
        const std::scoped_lock lock(mutex_);
        for (const fs::path& folder : folders_) {
            remove_folder(folder);
        }
        const int signal = ending_signal;
        std::signal(signal, SIG_DFL);
        std::raise(signal);
    }

    std::mutex mutex_;
    std::set<fs::path> folders_;
};

}  // namespace

TemporaryFolder::TemporaryFolder(const fs::path& parent)
    : path_(FolderRegistry::instance().create(parent)) {}

TemporaryFolder::~TemporaryFolder() {
    FolderRegistry::instance().remove(path_);
}

}  // namespace polyglaze::os
