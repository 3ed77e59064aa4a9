#pragma once

#include "storage/core/database.hpp"
#include "storage/index/keys.hpp"

namespace dovetail::storage {

/// A transaction's rows among the mempool's keys, sorted. Txids need none: the table of
/// transactions is indexed by hash.
std::vector<std::pair<key_kind, std::uint64_t>> mempool_keys(const transaction_view& tx,
                                                             const hash256& txid, int key_bits);

/// Keeps the keys of unmined transactions, inside the caller's transaction.
///
/// Random keys in one large table would make every commit rewrite most of it. So new keys go to
/// a small table, `mempool_new_key`, and tidying moves them to `mempool_key` in order. The keys of
/// a departed transaction stay until tidying passes over them; readers skip them meanwhile.
class mempool_key_writer {
public:
  /// The filter has 2^`filter_bits` counters. A step of tidying handles `step_rows` keys.
  mempool_key_writer(database& connection, int filter_bits, std::int64_t step_rows);

  void add(std::int64_t id, const hash256& txid, const transaction_view& tx);
  void retire(const transaction_view& tx);
  /// One of these follows the caller's transaction.
  void committed();
  void rolled_back() { retired_spends_.clear(); }

  /// False means that no stored transaction spends `point`. Most of a block's inputs end here.
  bool may_be_spent(const outpoint& point) { return counter(point) != 0; }

  bool needs_tidying() const;
  /// So far behind that tidying must not wait for the store to be idle.
  bool in_debt() const;
  void tidy();

private:
  /// A place in either table: key, kind and transaction id.
  using position = std::array<std::int64_t, 3>;

  std::uint8_t& counter(const outpoint& point);
  void move_new_keys();
  void sweep();
  position step_end(std::string_view table, const position& from);

  database& connection_;
  int key_bits_;
  int filter_bits_;
  std::int64_t step_rows_;
  /// How many stored spends fall on each counter, or more.
  std::vector<std::uint8_t> filter_;
  std::vector<outpoint> retired_spends_;
  // These only pace tidying, so a rollback need not restore them.
  std::int64_t new_keys_;
  std::int64_t moved_keys_;
  std::int64_t rows_to_sweep_ = 0;
  position moved_to_;
  position swept_to_;
};

}  // namespace dovetail::storage
