#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "polyglaze/policy.hpp"
#include "runtime/devices/device.hpp"
#include "runtime/placement/bidding.hpp"
#include "runtime/placement/throughput_model.hpp"
#include "runtime/scheduling/fault.hpp"
#include "runtime/scheduling/worker_pool.hpp"

namespace polyglaze::runtime {

/// The devices that some work may use.
struct Candidates {
    std::vector<DevicePtr> devices;
    Policy policy = Policy::balanced;

    /// Should all of those decline, the first of these that does not does the work alone. It is
    /// called only then, since listing devices starts every driver.
    std::function<std::vector<DevicePtr>()> fallback_devices;
};

/// The devices that share one kind of work, and the choice of who does each piece. Tiles and
/// tasks are both placed by it. Safe from any thread.
///
/// Opening a device and building for it can take longer than a whole job. So only the devices of
/// the best rank are readied at the start. A lesser one is woken, in the background, when so much
/// work waits that it would still be in time.
class DeviceGroup : public std::enable_shared_from_this<DeviceGroup> {
public:
    /// Readies a device for the work, or raises the reason why it cannot do it. It may be called
    /// on any thread, for as long as the team lives.
    using Prepare = std::function<void(const DevicePtr&)>;

    /// One piece of work on one member, from when it is given until this is destroyed.
    class WorkTimer {
    public:
        WorkTimer(std::shared_ptr<DeviceGroup> team, std::size_t member, double units);
        ~WorkTimer();

        WorkTimer(const WorkTimer&) = delete;
        WorkTimer& operator=(const WorkTimer&) = delete;

        /// Makes its time count towards the member's speed.
        void succeed() { succeeded_ = true; }

    private:
        std::shared_ptr<DeviceGroup> team_;
        std::size_t member_;
        double units_;
        double expected_seconds_;
        bool succeeded_ = false;
    };

    /// What only the caller knows of a member.
    struct Availability {
        bool has_room = true;
        double fetch_seconds = 0;    ///< To bring the piece's data there.
        double held_up_seconds = 0;  ///< Until another device has made that data.
    };
    using Locate = std::function<Availability(std::size_t member)>;

    /// Returns when a device is ready. If all decline, it raises the first one's reason.
    DeviceGroup(ThroughputModel& speeds, WorkerPool& workers, const Candidates& candidates,
                const base::Digest& kind, Prepare prepare);

    std::size_t size() const { return members_.size(); }
    const DevicePtr& device(std::size_t member) const { return members_[member].device; }
    Policy policy() const { return policy_; }

    /// The member for work that is not shared out.
    std::size_t primary() const { return primary_; }

    /// Whether any but the lead could ever get work.
    bool is_shared() const { return is_shared_; }

    /// The ready members that would take part in so much work. It may wake others for next time.
    std::vector<std::size_t> contributors(double units);

    /// The member that should take a piece now, if any. `backlog` is all the units that wait. There
    /// is always one if every member has room.
    std::optional<std::size_t> choose(double units, double backlog, const Locate& locate);

    double expected_seconds(std::size_t member, double units);

    struct Shortcut {
        std::size_t member = 0;
        bool is_due_for_timing = false;  ///< The same work may take longer with other arguments.
    };
    /// The member that is known to do so little work in next to no time. It must be `home`, unless
    /// that is null. Only the balanced policy knows of any.
    std::optional<Shortcut> shortcut_for(double units, const DevicePtr& home);

    /// What a piece took on the device itself, without the waiting and the copies around it.
    void note_device_time(const DevicePtr& device, double units, double seconds);

    /// Of the members that have failed to get ready so far.
    std::vector<Fault> faults();

    /// For people: the member's speed, or why it is left out.
    std::string describe_member(std::size_t member, std::string_view millions_of_units);

private:
    enum class Standing { dormant, waking, ready, declined };

    struct Member {
        DevicePtr device;
        base::Digest speed_key{};
        Standing standing = Standing::dormant;
        std::exception_ptr reason;
        double brief_units = 0;  // The most that it does in next to no time.
    };

    struct TimeEstimate {
        double seconds = 0;
        bool is_known = false;
        bool is_negligible = false;
        bool is_confirmed = false;
    };

    void enlist(const std::vector<DevicePtr>& devices, const base::Digest& kind);
    bool ready_a_rank(bool just_one);
    void ready(std::size_t member) noexcept;
    std::vector<TimeEstimate> paces_for(double units);
    std::vector<std::size_t> worthwhile(std::span<const TimeEstimate> paces) const;
    void wake_those_in_time(std::span<const TimeEstimate> paces, std::vector<Bid> bids,
                            double pieces);

    ThroughputModel& speeds_;
    WorkerPool& workers_;
    Policy policy_;
    Prepare prepare_;
    std::vector<Member> members_;  // The mutex guards all but their device and key.
    std::size_t primary_ = 0;
    bool is_shared_ = false;
    std::recursive_mutex mutex_;  // A pool that can start no thread runs work where it is posted.
    std::size_t turn_ = 0;
    std::size_t shortcuts_taken_ = 0;
};

using DeviceGroupPtr = std::shared_ptr<DeviceGroup>;

}  // namespace polyglaze::runtime
