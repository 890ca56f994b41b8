#pragma once

#include <algorithm>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "compiler/frontend/filter/description.hpp"
#include "compiler/frontend/filter/expressions.hpp"
#include "image/graph/footprint.hpp"
#include "image/graph/window.hpp"
#include "image/pixels/color/transform.hpp"
#include "image/pixels/layout.hpp"
#include "polyglaze/region.hpp"
#include "runtime/scheduling/scheduler.hpp"

// The lazy graph. Nodes are immutable once shared, and say what to compute but not how or where.

namespace polyglaze::image {

struct Node;
using NodePtr = std::shared_ptr<const Node>;

/// Pixels in the host's memory.
struct HostSource {
    ConstImageView view;
    Rect place;                         ///< Where the view lies in the image. The rest is zero.
    std::shared_ptr<const void> owner;  ///< Keeps constant pixels alive. Null for the caller's.
};

/// Pixels that a callback supplies, once and in order.
struct StreamSource {
    PixelFormat format;
    RegionSource supply;
};

/// Pixels on a device: those that an earlier render left there, or the application's.
struct DeviceSource {
    Packing packing;
    runtime::BufferPtr buffer;
    runtime::DevicePtr device;
    runtime::Event written;
    std::optional<NativeView> external;
    bool may_be_replaced = false;  ///< Whether work on it may fail over to another device.

    /// See `hal::Memory`. A source that a pipeline has traced has no buffer.
    bool has_user_queue() const { return buffer && buffer->has_user_queue(); }

    /// Whether it is the application's, and the work on it goes into a queue that the application
    /// orders its own work in. If not, only our return can tell it that such work has ended.
    bool is_in_applications_queue() const {
        return external && (device->info().shares_queue || has_user_queue());
    }
};

/// A change of encoding. Its first input has the pixels, and each further one a table of its
/// lookups.
struct Conversion {
    color::Transform transform;
};

/// What a stage is called in messages. `stage` is empty if the filter has no stages.
struct StageName {
    std::string filter;
    std::string stage;
};

/// One stage of a filter, with its parameters' values.
struct StageCall {
    std::string name;
    std::shared_ptr<const compiler::Stage> stage;
    compiler::UniformWords uniforms;  ///< Laid out as the filter's `UniformLayout` says.
    bool weights_by_alpha = false;    ///< Whether it works on color that is premultiplied.
    Window window = {};               ///< Set if it computes a window of its first input.
    /// Set if the stage is a user's, and not the library's. Only those have their reads checked.
    std::optional<StageName> users_name = {};
};

struct Edge {
    NodePtr from;
    Footprint footprint;
    std::uint32_t reads = 1;  ///< How often the consumer reads it for each pixel.
};

struct Node {
    using Operation = std::variant<HostSource, StreamSource, DeviceSource, Conversion, StageCall>;

    Node(Operation what, Size extent, bool is_opaque, std::vector<Edge> edges = {});

    /// Frees a long chain without recursion.
    ~Node();

    Node(const Node&) = delete;
    Node& operator=(const Node&) = delete;

    bool is_stream() const { return std::holds_alternative<StreamSource>(operation); }
    bool is_on_host() const { return is_stream() || std::holds_alternative<HostSource>(operation); }
    bool is_source() const {
        return is_on_host() || std::holds_alternative<DeviceSource>(operation);
    }

    /// The format of a source on the host.
    const PixelFormat& host_format() const {
        const auto* stream = std::get_if<StreamSource>(&operation);
        return stream != nullptr ? stream->format : std::get<HostSource>(operation).view.format;
    }

    Operation operation;
    Size size;
    bool opaque;  ///< Whether alpha is known to be 1 everywhere.
    std::vector<Edge> inputs;
    std::int64_t depth = 0;  ///< The edges on the longest path to a source.

    /// The source on the host of which each pixel here is a copy. Null if there is none.
    const Node* copied_source = nullptr;
};

/// Whether two views differ at most in their addresses and in the distances between their samples.
bool are_alike(const ConstImageView& a, const ConstImageView& b);

/// Whether two sources differ at most in their memory. Pixels that an image owns are constant, and
/// are uploaded only once, so those must be the very same.
bool are_alike(const Node::Operation& a, const Node::Operation& b);

/// If the operation is a source on a device, it no longer keeps its memory alive.
void forget_device_memory(Node::Operation& operation);

/// The roots and all that they depend on, each node after its inputs.
std::vector<const Node*> inputs_first(std::span<const Node* const> roots);
std::vector<const Node*> inputs_first(const Node& root);

/// The graph with some nodes replaced: those for which `replacement` does not return null. The
/// nodes that depend on them are copied, and the rest are shared.
NodePtr with_nodes_replaced(const NodePtr& root,
                            const std::function<NodePtr(const Node&)>& replacement);

/// A rectangle around the pixels of `input` on which an area of `root` depends.
Rect area_needed(const Node& root, const Rect& area, const Node& input);

}  // namespace polyglaze::image
