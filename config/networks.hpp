#pragma once

#include "messages/chain/network.hpp"

namespace dovetail::config {

const std::vector<network>& builtin_networks();

/// Ignores letter case. Null if there is none of that name.
const network* find_network(std::string_view name,
                            const std::vector<network>& networks = builtin_networks());

}  // namespace dovetail::config
