#include "messages/protocol/common.hpp"

namespace dovetail {

std::string actor_name(actor_id who, const std::vector<node_spec>& nodes) {
  std::string name = boost::describe::enum_to_string(who.kind, "unknown");
  if (who.index == 0) return name;
  const auto node = std::ranges::find(nodes, who.index, &node_spec::id);
  const bool named = who.kind == actor_kind::node_connection && node != nodes.end();
  return name + ':' + (named ? node->name : std::to_string(who.index));
}

}  // namespace dovetail
