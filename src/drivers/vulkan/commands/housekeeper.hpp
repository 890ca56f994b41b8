#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>

namespace polyglaze::vulkan {

/// A submit costs more than a launch, so the launches within this period share one.
inline constexpr std::chrono::microseconds submit_period(200);

/// A thread that submits the batches which nobody has waited for, and retires those that have
/// ended. It polls while there is work, since waking it would cost a launch more than the launch.
class Housekeeper {
public:
    /// In order of urgency.
    enum class Chore { none, retiring, submitting };

    /// `work` does the chore that is due, and returns the one to do next. It must not raise.
    explicit Housekeeper(std::function<Chore(Chore)> work);
    ~Housekeeper();

    Housekeeper(const Housekeeper&) = delete;
    Housekeeper& operator=(const Housekeeper&) = delete;

    /// Safe from any thread.
    void request(Chore chore);

private:
    void run();

    std::function<Chore(Chore)> work_;
    std::mutex mutex_;
    std::condition_variable changed_;
    std::atomic<Chore> due_ = Chore::none;
    bool is_stopping_ = false;
    std::thread thread_;
};

}  // namespace polyglaze::vulkan
