#pragma once

// The file format. The tables themselves are in tables/.

#include <chrono>

#include "messages/chain/height_set.hpp"
#include "storage/core/error.hpp"

namespace dovetail::storage {

class database;

/// "DOVE", in the header's application id.
inline constexpr std::int32_t application_id = 0x444f5645;
/// In the header's user version.
inline constexpr std::int32_t format_version = 3;

/// Names one inclusion of a transaction in a block: from 1, consecutive within a block, in order
/// of arrival between blocks, and never reused.
using transaction_number = std::int64_t;

/// Both ends are included.
struct transaction_range {
  transaction_number first = 0;
  transaction_number last = std::numeric_limits<transaction_number>::max();
};

/// A block's `internal_id` is its height times this, plus 1 for the first block stored at that
/// height, 2 for its first rival, and so on. So ids sort by height, and a range of heights is a
/// range of ids in `block` and in `node_block`.
inline constexpr std::int64_t block_ids_per_height = 1'000'000;
using block_id = std::int64_t;

/// Below the id of every block at `height`, and above those of lower blocks.
constexpr block_id block_id_floor(std::int64_t height) { return height * block_ids_per_height; }
constexpr block_height height_of(block_id id) {
  return static_cast<block_height>(id / block_ids_per_height);
}

/// How times are stored: "2026-01-31T23:59:59.123Z".
std::string stored_time(std::chrono::system_clock::time_point time);

error foreign_file(const std::string& name);

/// Throws `fault::foreign` unless the connection is to a store of this format or an older one.
void check_format(database& connection);

}  // namespace dovetail::storage
