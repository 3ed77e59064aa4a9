#pragma once

#include "messages/chain/address.hpp"

namespace dovetail {

struct listed_address {
  /// Without the quotes, spaces or link around it. `address_to_script` has yet to check it.
  std::string text;
  /// Counted from 1.
  std::size_t line = 0;
};

/// The addresses of a file that has one on each line, or of a table with one column of them.
///
/// 1. The text is UTF-8 or, after a byte order mark, UTF-16. No-break spaces are spaces.
/// 2. Columns are set apart by commas, semicolons or tabs, and may be quoted.
/// 3. A header, and titles above it, may come first. A row whose address is empty is passed over.
/// 4. `#` begins a comment, unless there is a header with several columns.
/// 5. An address may be a payment link, such as `bitcoin:ADDRESS?amount=1`.
///
/// Throws `address_error` if two columns hold addresses, if rows may have been lost to a quote or a
/// `#`, and for more than `addresses_max` of them.
std::vector<listed_address> read_address_list(std::string_view text, std::size_t addresses_max);

}  // namespace dovetail
