#pragma once

// What the ledger says of a script or a token category. docs/internals/ledger.md gives the format.

#include <boost/endian/conversion.hpp>

#include "messages/chain/hash.hpp"
#include "messages/chain/height_set.hpp"

namespace dovetail::ledger {

/// The first 40 bits of a subject's hash, as in the index.
using key = std::uint64_t;
inline constexpr int key_bits = 40;

/// Once so many outputs have had a key, every subject under it has an account.
inline constexpr int busy_outputs = 8;

enum class subject_kind : std::uint8_t { script, category };

/// Whose account it is: the SHA-256 of a locking bytecode, or a category. The last of its 24 bytes
/// is the kind, since a script can be made to have a category's hash.
struct subject {
  std::array<std::uint64_t, 3> words{};

  static subject of(subject_kind kind, const hash256& hash) {
    const auto word = [&](std::size_t at) { return boost::endian::load_big_u64(&hash.data[at]); };
    return {{word(0), word(8), (word(16) & ~std::uint64_t{0xff}) | static_cast<int>(kind)}};
  }
  subject_kind kind() const { return static_cast<subject_kind>(words[2] & 0xff); }
  /// `mask` is the store's, for script keys. Subjects sort as their keys do.
  key key_under(std::uint64_t mask = ~std::uint64_t{0}) const {
    return (words[0] & mask) >> (64 - key_bits);
  }
  friend auto operator<=>(const subject&, const subject&) = default;
};

enum class direction { forwards, backwards };

/// A transaction on a chain, or one of its outputs.
struct place {
  block_height height = 0;
  std::uint32_t transaction = 0;
  std::uint32_t output = 0;

  bool same_transaction(const place& other) const {
    return height == other.height && transaction == other.transaction;
  }
  friend auto operator<=>(const place&, const place&) = default;
};

/// All that one script ever received need not fit 64 bits.
__extension__ using wide_amount = __int128;

/// A transaction that pays the subject, spends from it, or both.
struct account_entry {
  place at;
  hash256 txid;
  wide_amount received = 0;
  wide_amount sent = 0;
};

/// An unspent output.
struct coin {
  place at;
  hash256 txid;
  std::int64_t value = 0;
  bool spendable = true;
  /// What the subject leaves unsaid of the script field: for a script its token prefix, and for a
  /// category all that follows the category.
  byte_view detail;
};

/// A coin of a lower segment that this one spends.
struct spent_coin {
  place at;
};

/// Over a whole chain, or the change that one segment makes. The last four count spendable coins.
struct totals {
  wide_amount received = 0;
  std::int64_t entries = 0;
  /// All that were ever paid to the subject. See `segment::counts_outputs`.
  std::int64_t outputs = 0;
  wide_amount balance = 0;
  std::int64_t coins = 0;
  wide_amount token_balance = 0;
  std::int64_t token_coins = 0;

  /// `sign` is 1 for a coin that is made, and -1 for one that is spent.
  void count_coin(int sign, std::int64_t value, bool has_token) {
    balance += wide_amount{sign} * value;
    coins += sign;
    if (!has_token) return;
    token_balance += wide_amount{sign} * value;
    token_coins += sign;
  }
  void operator+=(const totals& more) {
    received += more.received;
    entries += more.entries;
    outputs += more.outputs;
    balance += more.balance;
    coins += more.coins;
    token_balance += more.token_balance;
    token_coins += more.token_coins;
  }
};

}  // namespace dovetail::ledger
