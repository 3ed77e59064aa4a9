#pragma once

#include "storage/core/block_reader.hpp"
#include "storage/index/index_writer.hpp"
#include "storage/write/body_writer.hpp"

namespace dovetail::storage {

/// Saves blocks with their index entries, inside the caller's transaction.
class block_writer {
public:
  block_writer(database& connection, index_writer& index);

  /// Before the first `save` of a transaction.
  void begin();
  struct saved {
    block_id id = 0;
    /// False if it was stored already.
    bool is_new = true;
  };
  saved save(const prepared_block& block);
  /// Saves it under an id of its height that the caller knows to be free.
  void save_as(const prepared_block& block, block_id id);
  /// After the last `save` of a transaction. Only then are all its rows there.
  void finish();

private:
  saved find_id(const prepared_block& block);
  void write_keys();

  database& connection_;
  index_writer& index_;
  row_inserter block_rows_;
  body_writer bodies_;
  /// Heights known to have no block, so that a stretch of new blocks needs one look-up.
  height_set vacant_;
  int key_bits_;
  transaction_number next_ = 0;
  /// The first transaction whose keys are in `keys_`.
  transaction_number unindexed_ = 0;
  key_lists keys_;
  transaction_view tx_;
};

/// Deletes a block that no node links to, and its history. Its bytes are left to `sweep_debris`,
/// and its index entries to a merge.
void delete_block(database& connection, const block_place& block);
/// Frees up to `pieces` pieces of deleted blocks.
void sweep_debris(database& connection, std::int64_t pieces);
bool has_debris(database& connection);

}  // namespace dovetail::storage
