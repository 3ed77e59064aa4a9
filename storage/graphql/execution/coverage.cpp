#include "storage/graphql/execution/coverage.hpp"

#include <fmt/format.h>

namespace dovetail::graphql {
namespace {

constexpr std::size_t listed_ranges_max = 100;

}  // namespace

void coverage::include(row_store& store, const std::set<node_id>& nodes) {
  std::map<node_id, lack> without_chain;
  bool any_chain = false;
  for (const auto& node : store.nodes()) {
    if (!nodes.contains(node.id)) continue;
    node_progress extent = node.chain;
    any_chain |= extent.tip.height >= 0;
    if (extent.complete()) continue;
    auto& kind = extent.tip.height < 0 ? without_chain : lacking_;
    kind[node.id] = {node.name, std::move(extent)};
  }
  // A node that was never reached has no rows, so it does not make the others' answer partial.
  if (!any_chain) lacking_.merge(without_chain);
}

json coverage::extensions() const {
  auto list = json::array();
  for (const auto& [id, each] : lacking_) {
    auto ranges = each.extent.missing().ranges();
    if (ranges.empty()) list.push_back({{"node", each.node}, {"first", 0}, {"last", nullptr}});
    if (ranges.size() > listed_ranges_max) {
      ranges[listed_ranges_max - 1].last = ranges.back().last;
      ranges.resize(listed_ranges_max);
    }
    for (const auto range : ranges) {
      list.push_back({{"node", each.node}, {"first", range.first}, {"last", range.last}});
    }
  }
  return {{"missing_blocks", std::move(list)}};
}

error coverage::refusal(const std::string& field) const {
  std::vector<std::string> reasons;
  bool arriving = true;
  for (const auto& [id, each] : lacking_) {
    const auto missing = each.extent.missing();
    reasons.push_back(missing.empty()
                          ? fmt::format("{} has sent no headers yet", each.node)
                          : fmt::format("{} lacks blocks {}", each.node, to_string(missing)));
    arriving &= query::lacks_only_newest(each.extent);
  }
  error refused{code::incomplete_chain,
                fmt::format("authchains and unspent outputs need every block, but {}. Wait for the "
                            "sync, filter by a node that is complete, or set allow_partial = true "
                            "under [http]",
                            fmt::join(reasons, "; ")),
                "$.selectionSet." + field, extensions()};
  refused.passing = arriving;
  return refused;
}

}  // namespace dovetail::graphql
