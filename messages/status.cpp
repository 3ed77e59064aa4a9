#include "messages/status.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

namespace dovetail {

std::string to_string(const gap& missing) {
  const char* why = "no node that could serve them is ready";
  if (missing.reason == gap_reason::pruned) why = "pruned by every node; add an archive node";
  if (missing.reason == gap_reason::withheld) why = "withheld by every node that was asked";
  if (missing.reason == gap_reason::upload_limit) {
    why =
        "too old for a node that has reached its maxuploadtarget; give Dovetail the noban "
        "permission by whitebind, as 'dovetail doctor' shows";
  }
  return fmt::format("{} {} ({})", missing.first == missing.last ? "block" : "blocks",
                     to_string(height_range{missing.first, missing.last}), why);
}

std::string to_string(feed_state state) {
  if (state == feed_state::loading) return "loading history";
  if (state == feed_state::indexing) return "building indexes";
  if (state == feed_state::standby) return "standing by while another Dovetail feeds";
  return boost::describe::enum_to_string(state, "");
}

bool on_every_network(const sync_status& status,
                      const std::function<bool(const node_status&)>& holds) {
  std::map<std::string_view, bool> networks;
  for (const auto& node : status.nodes) networks[node.network] |= holds(node);
  return !networks.empty() && std::ranges::all_of(networks, [](auto each) { return each.second; });
}

}  // namespace dovetail
