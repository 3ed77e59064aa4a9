#pragma once

#include "messages/chain/network.hpp"

namespace dovetail::config {

const std::vector<network>& builtin_networks();

/// Ignores letter case. Null if there is none of that name.
const network* find_network(std::string_view name,
                            const std::vector<network>& networks = builtin_networks());

/// The first height at which an output's token prefix makes a token; nothing if it never does.
std::optional<block_height> first_token_height(const network& net);

}  // namespace dovetail::config
