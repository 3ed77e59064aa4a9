#pragma once

#include "storage/answers/answers.hpp"

namespace dovetail::query {

struct search_question {
  /// A height, a hash, an outpoint, an address, a payment URI, or "script:" and hex.
  std::string text;
  /// Whether to look a hash up as a token's category too, which can take long.
  bool wants_token = true;
};

/// What the page shows: `view`, and the answer of each kind that the text names, under `block`,
/// `transaction`, `address` or `token`. The view is that of the node asked for, unless the subject
/// is from another network. Amounts are text.
json search_answer(reader& source, const search_question& question, const context& asked);

/// "BCH", "BTC" or "LTC".
std::string_view coin_of(chain_family family);

}  // namespace dovetail::query
