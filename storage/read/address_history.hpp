#pragma once

// What one locking bytecode received and spent in one node's view.

#include "storage/read/amount_sum.hpp"
#include "storage/read/coins.hpp"

namespace dovetail::query {

/// A transaction that pays the bytecode, spends from it, or both.
struct history_entry {
  hash256 txid;
  position at;
  amount_sum received;
  amount_sum sent;
};

/// The newest `length` entries, or with `before` the newest of those that are older.
struct history_request {
  std::size_t length = 100;
  std::optional<position> before;
};

struct history_page {
  /// Newest first.
  std::vector<history_entry> entries;
  bool has_more = false;
};

struct address_summary {
  /// Newest first.
  std::vector<coin> unspent;
  amount_sum received;
  /// What the mempool adds to the balance or takes from it.
  amount_sum unconfirmed;
  std::size_t transaction_count = 0;
  history_page history;
};

/// Reads every transaction that pays `locking_bytecode` and every spender of those outputs.
address_summary summarise_address(node_view& view, byte_view locking_bytecode,
                                  const history_request& request);

/// The same page of history, without the rest.
///
/// An input does not say which bytecode it spends from, so no key finds an address's spends, and
/// even its oldest output may have been spent in the newest block. A busy address fills a page
/// within a few blocks, though. So this first reads the chain backwards for a while, and only then
/// falls back on `summarise_address`.
history_page address_history(node_view& view, byte_view locking_bytecode,
                             const history_request& request);

}  // namespace dovetail::query
