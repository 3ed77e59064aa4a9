#include "storage/maintenance/sound_block.hpp"

#include <fmt/format.h>

#include "messages/chain/codec.hpp"
#include "storage/core/database.hpp"

namespace dovetail::storage {

void fail_at_block(database& connection, block_height height, std::string_view finding) {
  connection.damaged(fmt::format("block at height {}: {}", height, finding));
}

std::shared_ptr<const prepared_block> read_sound_block(database& connection, block_reader& blocks,
                                                       const block_place& extent,
                                                       witness_check witnesses) {
  try {
    auto block = audit_block(blocks, extent);
    if (witnesses == witness_check::always) check_witnesses(*block);
    return block;
  } catch (const decode_error& problem) {
    fail_at_block(connection, extent.height, problem.what());
  }
}

}  // namespace dovetail::storage
