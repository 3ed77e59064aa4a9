#pragma once

#include <stdexcept>

#include "messages/chain/network.hpp"

namespace dovetail {

/// Text that is no address of the network in question. The message names the cause.
class address_error : public std::runtime_error {
public:
  explicit address_error(const std::string& cause, bool other_network = false)
      : std::runtime_error{cause}, other_network_{other_network} {}

  /// The address is well formed, but belongs elsewhere.
  bool other_network() const { return other_network_; }

private:
  bool other_network_;
};

/// The locking bytecode that `text` pays to. Takes Base58 on every network, CashAddr (with or
/// without prefix, token-aware too) on Bitcoin Cash and Bech32 or Bech32m elsewhere, the last
/// three in either case, and ignores surrounding white space.
/// Throws `address_error`. If the address belongs to one of `known`, the message names it.
bytes address_to_script(std::string_view text, const network& net,
                        std::span<const network> known = {});

enum class address_style {
  /// CashAddr with its prefix on Bitcoin Cash; Base58 or Bech32 elsewhere.
  standard,
  /// The same, but with the CashAddr types that say "tokens welcome".
  token_aware,
  /// Base58 wherever the script has that form.
  legacy,
};

/// Nothing if `locking_bytecode` has no address on `net`.
std::optional<std::string> script_to_address(byte_view locking_bytecode, const network& net,
                                             address_style style = address_style::standard);

}  // namespace dovetail
