#pragma once

#include <functional>

#include "storage/core/database.hpp"
#include "storage/index/unmined_index.hpp"

namespace dovetail::storage {

/// Finds candidates in one snapshot, which it holds for as long as it lives.
///
/// Candidates include false matches, blocks on no node's chain, and deleted transactions, which
/// `block_reader::locate` does not find. Each run's last page is kept, so many look-ups are
/// fastest in ascending key order.
class index_reader {
public:
  explicit index_reader(database& connection);
  ~index_reader();

  /// The part of a key that this store keeps: compare details under it.
  std::uint64_t mask(key_kind kind) const { return key_mask(kind, key_bits_); }

  /// From now on, a look-up of mined transactions that gathers more throws `std::length_error`.
  void limit(std::size_t entries_max) { entries_max_ = entries_max; }

  /// Appends the entries in `keys`: sorted within each run, and some twice during a merge.
  void find(const key_range& keys, std::vector<index_entry>& found);
  /// The same, for the transactions `within` alone. No others count towards the limit.
  void find(const key_range& keys, std::vector<index_entry>& found,
            std::span<const transaction_range> within);
  /// Mined candidates, ascending and distinct.
  std::vector<transaction_number> mined(const key_range& keys);
  std::vector<transaction_number> mined(const key_range& keys,
                                        std::span<const transaction_range> within);
  /// Offers candidates until `accept` takes one, and returns whether it did. Runs near `hint`
  /// go first, so a match that was stored soon after it usually costs one probe.
  /// `accept` may use this reader.
  bool first_mined(const key_range& keys, transaction_number hint,
                   const std::function<bool(transaction_number)>& accept);
  /// Ids of unmined candidates, ascending and distinct. Txids have no keys: ask `mempools`.
  std::vector<std::int64_t> unmined(const key_range& keys);

  std::vector<transaction_number> mined(const prefix_search& search);
  std::vector<std::int64_t> unmined(const prefix_search& search);

  /// From now on, probes only runs that may hold some of these transactions.
  void narrow_to(std::span<const transaction_range> wanted);

  std::size_t run_count();
  unmined_index& mempools() { return mempools_; }

private:
  struct run;
  std::vector<run>& runs();

  database& connection_;
  read_transaction snapshot_;
  int key_bits_;
  unmined_index mempools_{connection_};
  std::size_t entries_max_ = SIZE_MAX / 2;
  bool runs_loaded_ = false;
  std::vector<run> runs_;
};

int stored_key_bits(database& connection);

/// The lowest id of a block with this hash. The `block` table has no SQL index on `hash`.
std::optional<block_id> find_block(database& connection, const hash256& hash);

}  // namespace dovetail::storage
