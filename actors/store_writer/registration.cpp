#include "actors/store_writer/registration.hpp"

#include "actors/shell/run_plan.hpp"

namespace dovetail {

std::vector<node_spec> register_nodes(storage::writer& store, const config::settings& settings) {
  std::vector<node_spec> nodes;
  nodes.reserve(settings.nodes.size());
  for (const auto& node : settings.nodes) {
    nodes.emplace_back(spec_of(node)).id = store.register_node(node.name, node.network);
  }
  return nodes;
}

}  // namespace dovetail
