#include "messages/protocol/common.hpp"

#include "messages/chain/text.hpp"

namespace dovetail {

std::string actor_name(actor_id who, const std::vector<node_spec>& nodes) {
  std::string name = boost::describe::enum_to_string(who.kind, "unknown");
  if (who.index == 0) return name;
  const auto node = std::ranges::find(nodes, who.index, &node_spec::id);
  const bool named = who.kind == actor_kind::node_connection && node != nodes.end();
  return name + ':' + (named ? node->name : std::to_string(who.index));
}

bool names_actor(std::string_view typed, std::string_view name) {
  const std::string wanted = to_lower(trim(typed));
  const std::string whole = to_lower(name);
  const std::size_t colon = whole.find(':');
  return wanted == whole || (colon != std::string::npos && (wanted == whole.substr(0, colon) ||
                                                            wanted == whole.substr(colon + 1)));
}

}  // namespace dovetail
