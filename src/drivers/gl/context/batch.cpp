#include "drivers/gl/context/batch.hpp"

#include "drivers/gl/program/invocation.hpp"

namespace polyglaze::gl {

/// With this much room from the start, a short backlog never makes a batch grow.
Batch::Batch() {
    commands_.reserve(64);
    arguments_.reserve(256);
    targets_.reserve(64);
    values_.reserve(16 << 10);
}

void Batch::clear() {
    commands_.clear();
    arguments_.clear();
    targets_.clear();
    values_.clear();
}

StoredArgument Batch::store_value(std::span<const std::byte> bytes) {
    constexpr std::size_t alignment = sizeof(double);
    const std::size_t offset = (values_.size() + alignment - 1) / alignment * alignment;
    const auto* first = reinterpret_cast<const char*>(bytes.data());
    values_.resize(offset);
    values_.insert(values_.end(), first, first + bytes.size());
    return StoredValue{offset, bytes.size()};
}

Batch::Range Batch::store(std::span<const hal::Argument> arguments) {
    const std::size_t begin = arguments_.size();
    for (const hal::Argument& argument : arguments) {
        if (const auto* bytes = std::get_if<std::span<const std::byte>>(&argument)) {
            arguments_.push_back(store_value(*bytes));
        } else if (const auto* binding = std::get_if<hal::Binding>(&argument)) {
            const Resource& resource = resource_of(*binding->memory);
            require_sampler(resource, binding->sampler);
            arguments_.emplace_back(BoundResource{resource, binding->bytes, binding->sampler});
        } else {
            arguments_.emplace_back(BoundResource{resource_of(*std::get<hal::Memory*>(argument))});
        }
    }
    return {begin, arguments_.size()};
}

void Batch::add_launch(const hal::Program& program, std::span<const hal::Argument> arguments,
                       const hal::Grid& grid) {
    commands_.emplace_back(
        Launch{static_cast<const Program&>(program).linked(), store(arguments), grid});
}

void Batch::add_draw(const hal::Program& program, std::span<const hal::Argument> arguments,
                     std::span<hal::Memory* const> targets, const hal::Viewport& viewport) {
    const Range stored_targets{targets_.size(), targets_.size() + targets.size()};
    for (const hal::Memory* target : targets) {
        targets_.push_back(resource_of(*target));
    }
    commands_.emplace_back(Draw{static_cast<const Program&>(program).linked(), store(arguments),
                                stored_targets, viewport});
}

void Batch::add(const hal::Upload& upload, Staging& staging) {
    const Transfer transfer{resource_of(*upload.to), upload.region, staging.find(upload.from)};
    commands_.emplace_back(Upload{transfer, upload.from});
}

void Batch::add(const hal::Download& download, Staging& staging) {
    const Transfer transfer{resource_of(*download.from), download.region,
                            staging.find(download.to)};
    commands_.emplace_back(Download{transfer, download.to});
}

void Batch::add(const hal::Copy& copy) {
    commands_.emplace_back(
        Copy{resource_of(*copy.to).name, resource_of(*copy.from).name, copy.rows});
}

base::Interval Batch::run(const Session& session, Range commands, bool timed) const {
    const bool measures = timed || base::trace().recording();
    base::Interval interval;
    if (measures) {
        session.gl.Finish();
        interval.start = base::Clock::now();
    }
    for (std::size_t index = commands.begin; index < commands.end; ++index) {
        std::visit([&](const auto& command) { this->run_one(session, command); }, commands_[index]);
    }
    if (measures) {
        session.gl.Finish();
        interval.end = base::Clock::now();
    }
    return interval;
}

Arguments Batch::arguments_in(Range range) const {
    return {std::span(arguments_).subspan(range.begin, range.end - range.begin),
            std::string_view(values_.data(), values_.size())};
}

void Batch::run_one(const Session& session, const Launch& launch) const {
    dispatch(session, *launch.program, arguments_in(launch.arguments), launch.grid);
}

void Batch::run_one(const Session& session, const Draw& draw) const {
    const auto [begin, end] = draw.targets;
    gl::draw(session, *draw.program, arguments_in(draw.arguments),
             std::span(targets_).subspan(begin, end - begin), draw.viewport);
}

void Batch::run_one(const Session& session, const Upload& upload) {
    gl::upload(session, upload.transfer, upload.from);
}

void Batch::run_one(const Session& session, const Download& download) {
    gl::download(session, download.transfer, download.to);
}

void Batch::run_one(const Session& session, const Copy& copy) {
    copy_rows(session, copy.to, copy.from, copy.rows);
}

}  // namespace polyglaze::gl
