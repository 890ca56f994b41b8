#pragma once

#include <unordered_map>

#include "image/plan/plan.hpp"

namespace polyglaze::image {

/// What planning sees of a graph: neither its pixels nor its parameters' values. It may outlive the
/// graph.
class GraphShape {
public:
    explicit GraphShape(const Node& root);

    /// The same for any two graphs that get the same plan.
    const std::string& identity() const { return identity_; }

    /// Turns a plan for this graph into one for a living graph of the same identity.
    void redirect(Plan& plan, const GraphShape& living) const;

private:
    std::vector<const Node*> nodes_;
    std::vector<const Edge*> edges_;
    std::unordered_map<const void*, std::size_t> places_;  // In either of those.
    std::string identity_;
};

/// Bytes that differ between any two packings.
std::string identity_of(const Packing& packing);

}  // namespace polyglaze::image
