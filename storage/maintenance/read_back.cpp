#include "storage/maintenance/read_back.hpp"

#include "storage/core/node_reader.hpp"
#include "storage/core/sqlite.hpp"
#include "storage/maintenance/sound_block.hpp"

namespace dovetail::storage {

read_back_step read_back(database& connection, node_id node, const block_ref& after,
                         block_height last) {
  constexpr std::int64_t step_bytes = 4'000'000;
  constexpr block_height step_blocks = 1'000;
  block_reader blocks{connection};
  if (after.hash != hash256{} &&
      read_header_chain(connection, node, {after.height, after.height}) != std::vector{after.hash})
    return {};

  read_back_step step{after};
  const height_range heights{after.height + 1, std::min(last, after.height + step_blocks)};
  for (const hash256& hash : read_header_chain(connection, node, heights)) {
    const block_height height = step.top->height + 1;
    const auto id = linked_block(connection, node, height);
    if (!id || step.bytes >= step_bytes) break;
    const auto extent = blocks.extent(*id);
    if (!extent) fail_at_block(connection, height, "its bytes are missing");
    const auto block = read_sound_block(connection, blocks, *extent, witness_check::always);
    if (block->hash != hash)
      fail_at_block(connection, height, "it is not the block that the node has");
    step.bytes += std::ssize(*block->raw);
    step.top = block_ref{height, hash};
  }
  return step;
}

// A commit is either still in the log, or was synced in the file before the log started again. The
// file is synced too, since it may have been copied here a moment ago.
void sync_to_disk(database& connection) {
  int has_moved = 0;
  sqlite3_file_control(connection.handle(), "main", SQLITE_FCNTL_HAS_MOVED, &has_moved);
  if (has_moved != 0) throw error{fault::replaced, connection.name() + " was deleted or moved"};
  for (const int which : {SQLITE_FCNTL_JOURNAL_POINTER, SQLITE_FCNTL_FILE_POINTER}) {
    sqlite3_file* file = nullptr;
    sqlite3_file_control(connection.handle(), "main", which, &file);
    // A store in memory has neither file.
    if (file == nullptr || file->pMethods == nullptr) continue;
    if (file->pMethods->xSync(file, SQLITE_SYNC_FULL) != SQLITE_OK)
      throw error{fault::other, connection.name() + " cannot be synced to the disk"};
  }
}

}  // namespace dovetail::storage
