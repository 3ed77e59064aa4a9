#pragma once

#include "messages/wallet/window.hpp"
#include "storage/wallet/moment.hpp"

namespace dovetail::wallet {

struct question {
  /// As `read_wallet` takes it.
  std::string wallet;
  reach wanted;
  std::optional<moment> at;
  std::optional<std::string> node;
  /// The length of a page of history, and the txid that the previous page ended with.
  std::size_t history_max = 100;
  std::optional<hash256> before;
  std::size_t unspent_max = SIZE_MAX;
  bool wants_balance_history = false;
};

/// The JSON of `POST /v1/wallet`. Throws `query::bad_question` and `wallet_error`.
question parse_question(std::string_view body);

}  // namespace dovetail::wallet
