#pragma once

#include "messages/rpc/replies.hpp"
#include "tools/cli/doctor/node_permissions.hpp"

namespace dovetail::cli {

/// What can be learnt of a node without saving anything. Each `_problem` is empty if all went well.
struct node_survey {
  /// The address that the node sees Dovetail at, unless one in between translates it.
  std::string own_address;
  bool listens = true;
  std::string connection_problem;
  std::string user_agent;
  bool pruned = false;
  bool takes_transactions = true;

  std::string header_problem;
  bool gives_headers = false;
  std::optional<block_height> tip_height;
  std::optional<std::int64_t> tip_time;

  /// The lowest height that it is sure to serve.
  block_height first_served = 0;
  std::string block_problem;
  /// Of all the blocks that are wanted and served, estimated from a sample.
  std::optional<std::int64_t> block_bytes;

  node_permissions permissions;
  /// As RPC tells it.
  std::optional<rpc::node_storage> kept;
  std::string rpc_problem;
};

node_survey survey_node(const config::node_settings& node, const config::scan_settings& scan);

}  // namespace dovetail::cli
