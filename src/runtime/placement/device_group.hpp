#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <stop_token>
#include <string>
#include <vector>

#include "polyglaze/policy.hpp"
#include "runtime/devices/device.hpp"
#include "runtime/placement/finish_time.hpp"
#include "runtime/placement/throughput_model.hpp"
#include "runtime/scheduling/fault.hpp"
#include "runtime/scheduling/worker_pool.hpp"

// Sharing one kind of work among several devices.

namespace polyglaze::runtime {

/// The devices that some work may use.
struct Candidates {
    std::vector<DevicePtr> devices;
    Policy policy = Policy::balanced;

    /// If all of `devices` decline, the first of these that accepts does the work alone. The
    /// function is called only in that case, since listing devices starts every driver.
    std::function<std::vector<DevicePtr>()> fallback_devices;
};

/// The devices that share one kind of work, called its *members*, and the choice of the member for
/// each chunk of that work. It places tiles and tasks alike. Safe from any thread.
///
/// Opening a device and building for it can take longer than all the work. So only the devices of
/// the best `speed_rank` are prepared at the start. A slower device is prepared in the background,
/// once so much work waits that it would still be in time to help.
class DeviceGroup : public std::enable_shared_from_this<DeviceGroup> {
public:
    /// Prepares a device for the work, or raises the reason why the device declines it. It may be
    /// called on any thread, for as long as the group lives.
    using Prepare = std::function<void(const DevicePtr&)>;

    /// How `start` waits for devices to be prepared.
    struct WaitOptions {
        /// A stop request ends the wait with `cancelled`. Preparation then goes on in the
        /// background, so `Prepare` must own all that it uses. A device that needs the caller's
        /// thread is prepared on that thread, and cannot be interrupted.
        std::stop_token stop;

        /// Optional. Tells whether a device is prepared too quickly to be worth interrupting, as
        /// when its programs are in memory. That saves the hand-over to a worker thread.
        std::function<bool(const DevicePtr&)> is_quick;

        /// Optional. Called on the waiting thread every so often. An exception from it ends the
        /// wait as a stop request does.
        std::function<void()> poll;
    };

    /// Times one chunk on one member, from when it is assigned until the timer is destroyed. The
    /// chunk counts toward the device's `Load` for that long.
    class WorkTimer {
    public:
        WorkTimer(std::shared_ptr<DeviceGroup> group, std::size_t member, double units);
        ~WorkTimer();

        WorkTimer(const WorkTimer&) = delete;
        WorkTimer& operator=(const WorkTimer&) = delete;

        /// Makes the time count toward the member's measured throughput.
        void succeed() { succeeded_ = true; }

    private:
        std::shared_ptr<DeviceGroup> group_;
        std::size_t member_;
        double units_;
        double expected_seconds_;
        bool succeeded_ = false;
    };

    /// What only the caller of `choose` knows about a member.
    struct Availability {
        bool can_take_more = true;
        double fetch_seconds = 0;    ///< To bring the chunk's data to the member.
        double blocked_seconds = 0;  ///< Until another device has made that data.
    };
    using AvailabilityOf = std::function<Availability(std::size_t member)>;

    /// Use `Scheduler::make_device_group`, which also calls `start`.
    DeviceGroup(ThroughputModel& throughput, WorkerPool& workers, Policy policy, Prepare prepare);

    /// Adds the members, and returns once at least one is ready. If all of them decline, raises
    /// the reason that the first one gave.
    void start(const Candidates& candidates, const base::Digest& kind, const WaitOptions& options);

    std::size_t size() const { return members_.size(); }
    const DevicePtr& device(std::size_t member) const { return members_[member].device; }
    Policy policy() const { return policy_; }

    /// The member that does the work which is not shared.
    std::size_t primary() const { return primary_; }

    /// Whether any member but the primary could ever get work.
    bool is_shared() const { return is_shared_; }

    /// Returns the ready members that would take part in so much work. It may also start to
    /// prepare other members, for the next time.
    std::vector<std::size_t> contributors(double units);

    /// Returns the member that should take a chunk of `units` now, if any. `backlog` is all the
    /// units that wait. There is always such a member if every member can take more.
    std::optional<std::size_t> choose(double units, double backlog,
                                      const AvailabilityOf& availability_of);

    double expected_seconds(std::size_t member, double units);

    struct FastPath {
        std::size_t member = 0;

        /// Set now and then, since the same work may take longer with other arguments.
        bool is_due_for_timing = false;
    };

    /// Returns a member that is known to do this work in less time than `choose` and a hand-over
    /// would take. If `holder` is not null, only that device counts. Only the balanced policy has
    /// this fast path.
    std::optional<FastPath> fast_path_for(double units, const DevicePtr& holder);

    /// Notes what a chunk took on the device itself, without the waiting and the copies around it.
    void note_device_time(const DevicePtr& device, double units, double seconds);

    /// The faults of the members whose preparation has failed so far.
    std::vector<Fault> faults();

    /// For a report: the member's throughput, or why the member is left out.
    std::string describe_member(std::size_t member, std::string_view millions_of_units);

private:
    enum class State { unprepared, preparing, ready, declined };

    struct Member {
        DevicePtr device;
        base::Digest throughput_key{};
        State state = State::unprepared;
        std::exception_ptr reason;   // Why it declined.
        double fast_path_units = 0;  // The largest chunk that counts as very short on it.
    };

    struct TimeEstimate {
        double seconds = 0;
        bool is_known = false;
        bool is_negligible = false;  // Whether it is too slow to add to the fastest member.
        bool is_confirmed = false;
    };

    bool has_member(State state) const;
    void add_members(const std::vector<DevicePtr>& devices, const base::Digest& kind);
    std::vector<std::size_t> next_to_prepare(bool just_one) const;
    void prepare_together(std::span<const std::size_t> chosen, const WaitOptions& options);
    void prepare_member(std::size_t member) noexcept;
    void prepare_those_in_time(std::span<const TimeEstimate> times,
                               std::vector<FinishEstimate> estimates, double chunks);
    void prepare_in_background(std::size_t member);
    std::vector<TimeEstimate> estimate_times(double units);
    std::vector<std::size_t> worthwhile(std::span<const TimeEstimate> times) const;

    ThroughputModel& throughput_;
    WorkerPool& workers_;
    Policy policy_;
    Prepare prepare_;
    std::vector<Member> members_;  // The mutex guards all their fields but the device and the key.
    std::size_t primary_ = 0;
    bool is_shared_ = false;
    std::mutex mutex_;
    std::size_t turn_ = 0;
    std::size_t fast_paths_taken_ = 0;
};

using DeviceGroupPtr = std::shared_ptr<DeviceGroup>;

}  // namespace polyglaze::runtime
