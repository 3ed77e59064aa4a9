#pragma once

#include "config/settings.hpp"

namespace dovetail::config {

/// Throws if a node has `prune_behind` together with a setting that could then lose blocks.
void check_pruning(const settings& all);

}  // namespace dovetail::config
