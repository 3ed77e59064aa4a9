#include "actors/store_writer/registration.hpp"

#include "actors/shell/run_plan.hpp"

namespace dovetail {

node_spec registered_in(storage::writer& store, node_spec node) {
  node.id = store.register_node(node.name, node.network);
  const auto stored = store.progress();
  node.proven = std::ranges::find(stored, node.id, &node_progress::node)->tip.height > 0;
  return node;
}

std::vector<node_spec> register_nodes(storage::writer& store, const config::settings& settings) {
  std::vector<node_spec> nodes;
  nodes.reserve(settings.nodes.size());
  for (const auto& node : settings.nodes) {
    nodes.push_back(registered_in(store, spec_of(node)));
  }
  return nodes;
}

}  // namespace dovetail
