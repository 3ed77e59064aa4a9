#pragma once

#include "messages/chain/hash.hpp"
#include "messages/chain/height_set.hpp"

namespace dovetail {

enum class chain_family { bch, btc, ltc };

using network_magic = std::array<std::uint8_t, 4>;

/// What tells one network from another, on the wire and in its addresses.
struct network {
  std::string name;
  chain_family family = chain_family::bch;
  network_magic magic{};
  std::uint16_t default_port = 0;
  hash256 genesis;
  /// The size expected of a first block, not a limit.
  std::int64_t max_block_bytes = 0;
  std::uint8_t p2pkh_version = 0;
  /// The first is used for printing.
  std::vector<std::uint8_t> p2sh_versions;
  /// The CashAddr or Bech32 prefix.
  std::string address_prefix;
  /// Separates networks that share magic and genesis: the block at this height has a hash that
  /// starts with these hex digits. Unused when they are empty.
  block_height landmark_height = 0;
  std::string landmark_prefix;
  /// A node whose tip is older is behind. 0 means no limit.
  std::int32_t max_tip_age_hours = 0;
};

}  // namespace dovetail
