#pragma once

// What `prune_behind` needs of a node. Each function says what is lacking, if anything is.

#include <algorithm>

#include "messages/rpc/replies.hpp"

namespace dovetail {

/// `permissions` are those of the peer that has this run's own user agent.
inline std::optional<std::string> lack_in_peers(
    const std::optional<std::vector<std::string>>& permissions) {
  if (!permissions) {
    return "the node at the rpc address does not have Dovetail as a peer: check that rpc and "
           "address belong to the same node";
  }
  if (std::ranges::count(*permissions, "noban") > 0) return std::nullopt;
  return "without the noban permission, a pruned node serves only its last 288 blocks: give it by "
         "whitebind, as 'dovetail doctor' shows";
}

inline std::optional<std::string> lack_in_storage(const rpc::node_storage& kept) {
  if (!kept.can_prune) return "the node cannot delete blocks: give it prune=1";
  if (!kept.prunes_by_itself) return std::nullopt;
  return "the node deletes blocks by itself, whether or not Dovetail has them: give it prune=1";
}

}  // namespace dovetail
