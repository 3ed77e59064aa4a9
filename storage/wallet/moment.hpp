#pragma once

#include <chrono>
#include <variant>

#include "storage/read/node_view.hpp"

namespace dovetail::wallet {

/// The end of a block, or of a day in UTC.
using moment = std::variant<block_height, std::chrono::sys_days>;

/// A height, or a date as in 2026-12-31. Throws `query::bad_question`.
moment parse_moment(std::string_view text);

/// The block that a moment ends with. For a day, that is the highest whose timestamp is not later.
/// Throws `query::bad_question` if the node's chain has no such block.
block_height height_at(query::node_view& view, const moment& asked);

}  // namespace dovetail::wallet
