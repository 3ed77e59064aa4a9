#pragma once

#include "storage/ledger/account.hpp"

namespace dovetail::ledger {

/// Turns accounts into the rows of a segment, in bounded memory. Keys come in rising order, as do
/// the items of each list. The same accounts always give the same sum of fingerprints.
class account_writer {
public:
  account_writer(storage::database& connection, const segment& of);

  /// Lower keys were written before a restart.
  key resumes_at() const { return directory_.resumes_at(); }

  void add(const account_entry& item);
  void add(const coin& item);
  void add(const spent_coin& item);
  /// Follows its items.
  void end_account(const subject& owner, const totals& sums);
  /// Follows its accounts, if it has any.
  void end_key(key listed, int outputs);
  /// Writes what it has kept back, so that a restart goes on from this key.
  void end_keys_below(key next) { directory_.end_page_below(next, rows_); }
  void finish() { directory_.finish(rows_); }

  /// The rows that are ready.
  change take_rows();

private:
  template <class Item>
  struct list {
    /// Kept back, so that the chunks of one list lie together in the file.
    std::vector<std::pair<place, bytes>> chunks;
    Item previous;
    bytes chunk_list;
    std::uint32_t listed_number = 0;
    place listed_place;
    std::uint64_t fingerprint = list_of<Item>;
  };

  template <class Item>
  void add_to(list<Item>& target, const Item& item);
  template <class Item>
  void release(list<Item>& source);
  template <class Item>
  void end_list(list<Item>& source);

  segment segment_;
  directory_writer directory_;
  std::uint32_t chunks_used_;
  list<account_entry> entries_;
  list<coin> coins_;
  list<spent_coin> spends_;
  bytes payload_;
  /// Of the open account's lists that have ended.
  std::uint64_t fingerprint_ = 0;
  change rows_;
};

}  // namespace dovetail::ledger
