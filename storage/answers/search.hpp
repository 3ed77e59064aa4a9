#pragma once

#include "storage/answers/answers.hpp"

namespace dovetail::query {

/// A token's category is also a txid, so a link says which of the two it means.
enum class hash_meaning { any, transaction, token };

struct search_question {
  /// A height, a hash, an outpoint, an address, a payment URI, or "script:" and hex.
  std::string text;
  hash_meaning meant = hash_meaning::any;
};

/// What the page shows: `view`, and the answer under `block`, `transaction`, `address`, `token` or
/// `absent_token`. The view is that of the node asked for, unless the subject is from another
/// network. Amounts are text.
json search_answer(reader& source, const search_question& question, const context& asked);

/// "BCH", "BTC" or "LTC".
std::string_view coin_of(chain_family family);

}  // namespace dovetail::query
