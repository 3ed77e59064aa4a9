#pragma once

#include "storage/maintenance/damage.hpp"
#include "storage/maintenance/scratch_database.hpp"
#include "storage/write/body_recovery.hpp"

namespace dovetail::storage {

struct rescued_block {
  prepared_block block;
  transaction_number old_first = 0;
  /// The ids at its height that its rows gave it, lowest first.
  std::vector<block_id> old_ids;
};

/// Saves blocks under new transaction numbers and, where those are free, their old ids, so that
/// links and history still lead to them. Inside the caller's transaction.
void save_rescued(database& connection, std::span<const rescued_block> blocks);

/// Gets blocks back from their pieces, and finds the height of each.
///
/// 1. Every other row is only a hint, which may be wrong or absent.
/// 2. A height comes from the block's row, from a header chain, or from its parent or its child.
///    Failing those, it is the one in its extent.
/// 3. A block that does not pass checksums is taken only if one of the first four has its hash.
class block_rescue {
public:
  using piece_reader = std::function<std::vector<loose_piece>(transaction_number first)>;
  using saver = std::function<void(std::span<const rescued_block>)>;

  /// Copies its hints to a file in `folder`: the tables `block` and `block_extent` of `blocks`, and
  /// the header chains and saved ranges of `chains`.
  block_rescue(database& blocks, database& chains, const std::filesystem::path& folder,
               piece_reader read, saver save);

  /// The block may wait, for its batch or for its height, until `finish`.
  void rescue(transaction_number first);
  /// Returns the first numbers of the sound blocks whose height nothing tells.
  std::set<transaction_number> finish();

  /// The heights at which the hints have a block and `store` does not, once its chains are mended.
  height_set lost_heights(database& store);

private:
  void note_rows(database& blocks);
  void note_chains(database& chains);
  void note_hash(const hash256& hash, std::optional<block_height> height);
  std::optional<recovered_block> recover(transaction_number first);
  std::optional<block_height> height_for(const hash256& hash, const hash256& parent,
                                         bool has_checksums);
  void place(transaction_number first, prepared_block block, block_height height);
  /// Places every waiting block that is next to one that has been placed.
  void place_neighbours();
  void place_waiting(transaction_number first, block_height height);

  scratch_database hints_;
  piece_reader read_;
  saver save_;
  std::map<node_id, height_set> saved_before_;
  std::vector<rescued_block> batch_;
  std::size_t batch_bytes_ = 0;
};

}  // namespace dovetail::storage
