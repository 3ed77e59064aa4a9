#pragma once

#include "config/load.hpp"
#include "config/nodes.hpp"

namespace dovetail::config {

inline constexpr const char* genesis_variable = "CHAINGRAPH_GENESIS_BLOCKS";

/// Applies Chaingraph's variables, and returns the genesis blocks that they name.
genesis_by_magic apply_environment(const environment_map& environment, settings& result);

}  // namespace dovetail::config
