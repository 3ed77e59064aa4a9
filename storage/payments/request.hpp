#pragma once

// What a consumer asks for, and the two forms of text that it may come in. All that parses throws
// `query::bad_question`.

#include <filesystem>

#include "messages/wallet/window.hpp"
#include "storage/payments/cursor.hpp"

namespace dovetail::payments {

/// Addresses and scripts together.
inline constexpr std::size_t watched_max = 100'000;
/// Of an address file or an HTTP body.
inline constexpr std::size_t request_bytes_max = 16'000'000;

/// An address or a script as it was written.
struct watched_text {
  enum class kind { address, script };
  enum class origin { argument, file, body };

  std::string text;
  kind is = kind::address;
  origin from = origin::argument;
  /// Its line in a file, from 1, or its index in a body's list.
  std::size_t number = 0;

  /// "line 7 of the address file: " and the like, to go before a complaint.
  std::string whereabouts() const;
};

struct request {
  std::vector<watched_text> watched;
  std::optional<std::int64_t> from;
  std::optional<cursor> after;
  std::optional<cursor> until;
  std::int64_t confirmations = 0;
  std::optional<std::string> node;
  bool follow = false;
  /// The text of a descriptor, a key or an exported file.
  std::optional<std::string> wallet;
  std::optional<std::int64_t> gap;
  std::optional<std::int64_t> through;
  bool spends = false;
  /// Its network is that of the first of these that is stored, though other nodes may answer.
  std::vector<std::string> network_of;

  wallet::reach reach() const { return {gap.value_or(wallet::usual_gap), through}; }
  /// Refuses what can be refused without a store.
  void check() const;
};

/// An error calls it by `what`, and not by its path, which may be a key that stands in for one.
std::string read_request_file(const std::filesystem::path& path, std::string_view what);
/// In any form that `read_address_list` takes.
std::vector<watched_text> read_address_file(const std::filesystem::path& path);
/// The JSON of `POST /v1/payments`, checked.
request parse_body(std::string_view text);

}  // namespace dovetail::payments
