#include "config/load.hpp"

#include "config/environment.hpp"
#include "config/file.hpp"
#include "config/networks.hpp"
#include "config/values.hpp"
#include "messages/chain/text.hpp"

namespace dovetail::config {

settings load(const sources& from) {
  settings result{.networks = builtin_networks()};
  if (from.file) apply_file(*from.file, result);
  const genesis_by_magic genesis = apply_environment(from.environment, result);

  if (from.database) {
    if (from.database->empty()) throw error{"--db: the file name is empty"};
    result.database = *from.database;
  }
  if (!from.nodes.empty()) result.nodes.clear();
  for (const std::string& text : from.nodes) {
    located("--node " + in_quotes(text),
            [&] { add_node(result.nodes, parse_node(text, result.networks, genesis)); });
  }
  // The file's nodes were read before the environment adjusted their networks.
  for (node_settings& node : result.nodes) {
    node.network = *find_network(node.network.name, result.networks);
  }
  return result;
}

settings load_for_reading(const std::optional<std::string>& file,
                          const std::optional<std::string>& database) {
  environment_map environment = process_environment();
  std::erase_if(environment, [](const auto& entry) { return entry.first != genesis_variable; });
  return load({.file = file, .database = database, .environment = environment});
}

}  // namespace dovetail::config
