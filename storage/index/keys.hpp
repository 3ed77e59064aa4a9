#pragma once

// What transactions are filed under. A key is short, so it only yields candidates: confirm each
// against the transaction's bytes.

#include "messages/chain/transaction.hpp"
#include "storage/core/schema.hpp"

namespace dovetail::storage {

/// All but the last have 64-bit keys: 40 bits that name a subject, then 24 bits of detail.
enum class key_kind : std::uint8_t {
  txid = 0,    ///< The txid, 48 bits in all.
  spend = 1,   ///< The txid spent from, then the output index modulo 65,536.
  script = 2,  ///< SHA-256 of the locking bytecode, then `txid_tag` of the paying transaction.
  token = 3,   ///< The category, then SHA-256 of the commitment (empty without an NFT).
  block = 4,   ///< 48 bits of a block's hash, filed under its first transaction.
  prefix = 5,  ///< The first 16 bytes of locking bytecode other than an address's.
};
inline constexpr int narrow_kind_count = 5;
inline constexpr int key_bits_full = 64;
inline constexpr std::uint64_t key_detail_mask = 0xff'ffff;

using wide_key = unsigned __int128;

struct index_entry {
  using key_type = std::uint64_t;
  std::uint64_t key;
  transaction_number number;

  static index_entry of(key_type key, transaction_number number) { return {key, number}; }
  key_type whole_key() const { return key; }
  friend auto operator<=>(const index_entry&, const index_entry&) = default;
};

struct prefix_entry {
  using key_type = wide_key;
  std::uint64_t key;
  std::uint64_t key_rest;
  transaction_number number;

  static prefix_entry of(key_type key, transaction_number number) {
    return {static_cast<std::uint64_t>(key >> 64), static_cast<std::uint64_t>(key), number};
  }
  key_type whole_key() const { return wide_key{key} << 64 | key_rest; }
  friend auto operator<=>(const prefix_entry&, const prefix_entry&) = default;
};

/// Keys from `low` to `high`, both included.
struct key_range {
  key_kind kind = key_kind::txid;
  std::uint64_t low = 0;
  std::uint64_t high = 0;
};

std::uint64_t txid_key(const hash256& txid);
/// For an output of the transaction `txid`.
std::uint64_t script_key(const hash256& script_hash, const hash256& txid);

key_range txid_keys(const hash256& txid);
key_range block_keys(const hash256& hash);
key_range spend_keys(const outpoint& spent);
/// Spends of any output of one transaction.
key_range spend_keys(const hash256& txid);
/// `locking_bytecode` has no token prefix.
key_range script_keys(byte_view locking_bytecode);
/// `script_hash` is the single SHA-256 that Electrum clients send.
key_range script_hash_keys(const hash256& script_hash);
key_range token_keys(const hash256& category);
key_range token_keys(const hash256& category, byte_view commitment);

/// The detail of the script keys of the transaction `txid`.
inline std::uint64_t txid_tag(const hash256& txid) { return txid.prefix() & key_detail_mask; }

/// The bits of a key that a store keeps. Tests make stores with few `key_bits`, which keep only
/// that many of the subject and of the detail, so that keys collide.
std::uint64_t key_mask(key_kind kind, int key_bits);
wide_key prefix_key_mask(int key_bits);

/// How to find every locking bytecode that starts with some bytes.
struct prefix_search {
  wide_key low = 0;
  wide_key high = 0;
  /// The address script that those bytes determine, which has a script key and no prefix key.
  std::optional<bytes> address_script;
};

/// Nothing if many address scripts (P2PKH, P2SH, P2WPKH, P2WSH, P2TR) could start with `prefix`:
/// those are found only by a scan.
std::optional<prefix_search> plan_prefix_search(byte_view prefix);

/// Does the hashing that the keys of `tx` need, and keeps it in a fifth of their space.
void append_digests(const transaction_view& tx, const hash256& txid,
                    std::vector<std::uint64_t>& digests);

/// The keys of some transactions, in no order.
struct key_lists {
  /// By `key_kind`.
  std::array<std::vector<index_entry>, narrow_kind_count> narrow;
  std::vector<prefix_entry> prefixes;

  /// A valid token prefix is split off on every network, since one block may belong to several.
  /// Elsewhere than on Bitcoin Cash such a script can never be spent.
  void add(const transaction_view& tx, const hash256& txid, transaction_number number);
  /// The same without hashing: takes what `append_digests` gave from the front of `digests`.
  void add(const transaction_view& tx, std::span<const std::uint64_t>& digests,
           transaction_number number);
  void add_block(const hash256& hash, transaction_number first);
  void shorten(int key_bits);
  void clear();
  std::size_t size() const;

  std::vector<index_entry>& of(key_kind kind) { return narrow[static_cast<int>(kind)]; }
  const std::vector<index_entry>& of(key_kind kind) const { return narrow[static_cast<int>(kind)]; }
};

}  // namespace dovetail::storage
