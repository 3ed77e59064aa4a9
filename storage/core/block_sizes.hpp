#pragma once

#include "messages/store_records.hpp"

namespace dovetail::storage {

class database;

/// The mean size of the saved blocks at each end of a chain's longest saved ranges, from which the
/// size of its missing ones can be guessed. A chain that lacks nothing has none.
std::vector<size_sample> sample_sizes(database& connection,
                                      const std::vector<node_progress>& chains);

}  // namespace dovetail::storage
