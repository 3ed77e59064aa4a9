#pragma once

#include "messages/wallet/keys.hpp"

namespace dovetail::wallet {

/// A key of a descriptor, with its fixed steps already taken.
struct chain_key {
  /// With this, the key at an index is its child. Without it, the key is `fixed` at every index.
  std::optional<extended_key> parent;
  bytes fixed;

  friend bool operator==(const chain_key&, const chain_key&) = default;
};

/// How keys become locking bytecode.
struct script_recipe {
  enum class core { pk, pkh, wpkh, tr, multi, sortedmulti, raw };

  core inner = core::raw;
  /// The signatures that a multisig needs.
  std::uint8_t threshold = 0;
  bool in_wsh = false;
  bool in_sh = false;
  /// For `raw`.
  bytes script;

  friend bool operator==(const script_recipe&, const script_recipe&) = default;
};

/// One run of a wallet's scripts, such as its receiving addresses of one type. A descriptor has one
/// for each path of its `<0;1>`, and `combo` one for each type. Without a `*` it is one script.
struct script_chain {
  /// Of this chain alone, with a checksum. It holds the keys, so only the asker may see it.
  std::string descriptor;
  std::vector<chain_key> keys;
  script_recipe recipe;
  /// The steps between the first extended key and the index, such as "0/".
  std::string path_prefix;
  bool is_change = false;
  /// The wallet named no script type, so it may not notice a payment to this one.
  bool is_guessed = false;
  /// How many of its addresses the wallet says that it has given out.
  std::int64_t issued = 0;

  bool is_ranged() const;
  /// Such as "0/17". Nothing for a chain that is not ranged.
  std::optional<std::string> path_at(std::uint32_t index) const;

  std::vector<bytes> keys_at(std::uint32_t index) const;
  bytes script_of(std::vector<bytes> derived_keys) const;
  bytes script_at(std::uint32_t index) const { return script_of(keys_at(index)); }
};

}  // namespace dovetail::wallet
