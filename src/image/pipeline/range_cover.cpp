#include "image/pipeline/range_cover.hpp"

#include <cmath>
#include <numeric>
#include <optional>
#include <set>

#include "base/fail.hpp"

namespace polyglaze::image {
namespace {

constexpr int even_intervals = 32;
constexpr double max_whole_numbers = 720;
constexpr int bisections = 10;
constexpr std::size_t max_plans = 128;

/// Empty for values that the filters refuse. Those can never be run, so they need no plan.
using Key = std::optional<std::string>;

Key key_unless_refused(const PlanKeyOf& key_of, const GraphTemplate& values) {
    try {
        return key_of(values);
    } catch (const Error& error) {
        if (error.code() == ErrorCode::invalid_argument ||
            error.code() == ErrorCode::limit_exceeded) {
            return std::nullopt;
        }
        throw;
    }
}

/// Moves one variable through its range, while the others keep their values.
class RangeSampler {
public:
    RangeSampler(GraphTemplate present, const GraphTemplate::Setting& setting,
                 const PlanKeyOf& key_of)
        : values_(std::move(present)), setting_(setting), key_of_(key_of) {}

    /// One number for each plan that was found.
    std::vector<double> run() {
        std::optional<Sample> previous;
        for (const double number : first_samples()) {
            const Sample next = sample(number);
            if (previous) {
                bisect(*previous, next, bisections);
            }
            previous = next;
        }
        return numbers_;
    }

private:
    struct Sample {
        double number = 0;
        Key key;
    };

    double allowed(double number) const {
        return setting_.takes_whole_numbers ? std::round(number) : number;
    }

    std::set<double> first_samples() const {
        const auto [minimum, maximum] = *setting_.variable->range;
        std::set<double> numbers;
        for (int step = 0; step <= even_intervals; ++step) {
            numbers.insert(
                allowed(std::lerp(minimum, maximum, static_cast<double>(step) / even_intervals)));
        }
        // Filters tend to have special cases there, such as a quarter turn or a scale of 1.
        const double first_whole = std::ceil(minimum);
        if (maximum - first_whole <= max_whole_numbers) {
            for (int step = 0; step <= maximum - first_whole; ++step) {
                numbers.insert(first_whole + step);
            }
        }
        return numbers;
    }

    Sample sample(double number) {
        values_.set(*setting_.variable, std::array{number});
        Sample found{number, key_unless_refused(key_of_, values_)};
        if (found.key && seen_.insert(*found.key).second) {
            numbers_.push_back(number);
        }
        return found;
    }

    void bisect(const Sample& low, const Sample& high, int depth) {
        const double number = allowed(std::midpoint(low.number, high.number));
        if (low.key != high.key && depth > 0 && number > low.number && number < high.number) {
            const Sample middle = sample(number);
            bisect(low, middle, depth - 1);
            bisect(middle, high, depth - 1);
        }
    }

    GraphTemplate values_;
    const GraphTemplate::Setting& setting_;
    const PlanKeyOf& key_of_;
    std::set<std::string> seen_;
    std::vector<double> numbers_;
};

}  // namespace

std::vector<GraphTemplate> cover_ranges(const GraphTemplate& present, const PlanKeyOf& key_of) {
    std::vector<GraphTemplate> cover{present};
    std::set<std::string> seen{key_of(present)};
    for (const GraphTemplate::Setting& setting : present.settings()) {
        if (!setting.variable->range) {
            continue;
        }
        // What one variable changes may depend on the others, so it moves from each cover so far.
        for (std::size_t index = 0, count = cover.size(); index < count; ++index) {
            GraphTemplate values = cover[index];
            for (const double number : RangeSampler(values, setting, key_of).run()) {
                values.set(*setting.variable, std::array{number});
                if (seen.insert(key_of(values)).second) {
                    cover.push_back(values);
                }
            }
            if (cover.size() > max_plans) {
                base::fail(ErrorCode::limit_exceeded,
                           "the ranges of the variables need more than the limit of {} plans; "
                           "narrow them, or leave some out",
                           max_plans);
            }
        }
    }
    return cover;
}

}  // namespace polyglaze::image
