#pragma once

// Pages of an account's history.

#include "storage/read/account/account.hpp"

namespace dovetail::query {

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

history_page page_of(const account& whole, const history_request& request);

/// The same page, for a caller that needs nothing else of the account.
///
/// Without the ledger no key finds an address's spends, and even its oldest output may have been
/// spent in the newest block. A busy address fills a page within a few blocks, though. So this then
/// reads the chain backwards for a while, before it falls back on reading every payment.
history_page address_history(node_view& view, byte_view locking_bytecode,
                             const history_request& request);

}  // namespace dovetail::query
