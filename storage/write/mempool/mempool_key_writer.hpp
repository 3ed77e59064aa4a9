#pragma once

#include "storage/index/mempool_keys.hpp"

namespace dovetail::storage {

/// Keeps the keys of folded transactions, inside the caller's transaction.
///
/// Random keys in one large table would make every commit rewrite most of it. So new keys go to
/// a small table, `mempool_new_key`, and tidying moves them to `mempool_key` in order. The keys of
/// a departed transaction stay until tidying passes over them; readers skip them meanwhile.
class mempool_key_writer {
public:
  /// A step of tidying handles `step_rows` keys.
  mempool_key_writer(database& connection, std::int64_t step_rows);

  void add(std::vector<unmined_key> keys);
  void retire(const transaction_view& tx);

  /// About how many keys there are, and the spend keys. Both include some that are retired.
  std::int64_t size() const { return new_keys_ + moved_keys_; }
  std::vector<std::uint64_t> spends();

  bool needs_tidying() const;
  /// So far behind that tidying must not wait for the store to be idle.
  bool in_debt() const;
  void tidy();

private:
  /// A place in either table: key, kind and transaction id.
  using position = std::array<std::int64_t, 3>;

  void move_new_keys();
  void sweep();
  position step_end(std::string_view table, const position& from);

  database& connection_;
  std::int64_t step_rows_;
  // These only pace upkeep, so a rollback need not restore them.
  std::int64_t new_keys_;
  std::int64_t moved_keys_;
  std::int64_t rows_to_sweep_ = 0;
  bool has_retired_ = false;
  position moved_to_;
  position swept_to_;
};

}  // namespace dovetail::storage
