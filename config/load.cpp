#include "config/load.hpp"

#include "config/electrum.hpp"
#include "config/environment.hpp"
#include "config/file.hpp"
#include "config/networks.hpp"
#include "config/postgres.hpp"
#include "config/pruning.hpp"
#include "config/values.hpp"
#include "messages/chain/text.hpp"

namespace dovetail::config {
namespace {

/// Everything but the checks on Electrum servers, whose places it notes.
settings merge(const sources& from, std::vector<std::string>& electrum_places) {
  settings result{.networks = builtin_networks()};
  if (from.file) electrum_places = apply_file(*from.file, result);
  const genesis_by_magic genesis = apply_environment(from.environment, result);

  if (from.database) {
    if (from.database->empty()) throw error{"--db: the file name is empty"};
    located("--db", [&] { check_is_no_postgres_url(from.database->string()); });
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
  if (from.http) result.http.listen = located("--http", [&] { return parse_listen(*from.http); });
  if (from.electrum) {
    if (result.electrum.size() > 1) {
      throw error{"--electrum: the file has several [[electrum]] tables, so set tcp in those"};
    }
    result.electrum.resize(1);
    electrum_places.resize(1, "--electrum");
    result.electrum[0].tcp = located("--electrum", [&] { return parse_listen(*from.electrum); });
  }
  return result;
}

}  // namespace

settings load(const sources& from) {
  std::vector<std::string> electrum_places;
  settings result = merge(from, electrum_places);
  check_pruning(result);
  if (!result.nodes.empty()) complete_electrum(result, electrum_places);
  return result;
}

settings load_for_reading(const std::optional<std::string>& file,
                          const std::optional<std::string>& database) {
  environment_map environment = process_environment();
  std::erase_if(environment, [](const auto& entry) { return entry.first != genesis_variable; });
  std::vector<std::string> unused;
  return merge({.file = file, .database = database, .environment = environment}, unused);
}

}  // namespace dovetail::config
