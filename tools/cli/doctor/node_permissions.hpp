#pragma once

#include "config/settings.hpp"
#include "messages/protocol/common.hpp"

namespace dovetail::cli {

/// Which of the permissions that matter a node gives Dovetail. Each is unset if it did not show.
struct node_permissions {
  /// Also true of a node that lists its mempool for anyone.
  std::optional<bool> mempool;
  std::optional<bool> noban;
  std::optional<bool> forcerelay;
  /// What RPC lists for this very connection. Nothing if it lists no such peer, or gave no answer.
  std::optional<std::vector<std::string>> listed;
  /// Why the connection ended, if it did.
  std::string problem;
};

/// RPC names them. P2P does not, so without RPC they are told from what the node does.
node_permissions survey_permissions(const node_spec& node,
                                    const std::optional<config::rpc_settings>& rpc);

}  // namespace dovetail::cli
