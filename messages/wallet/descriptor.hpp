#pragma once

// Output descriptors: BIP380 to BIP386, and BIP389.

#include "messages/wallet/key_expression.hpp"

namespace dovetail::wallet {

/// The eight characters that may follow `#`. Throws `wallet_error` for a character that no
/// descriptor has.
std::string descriptor_checksum(std::string_view descriptor);
/// What comes before the checksum, which is checked if there is one. Throws `wallet_error`.
std::string_view without_checksum(std::string_view descriptor);

/// Reads the descriptors of one wallet, which share the limit on keys.
class descriptor_reader {
public:
  explicit descriptor_reader(const network& net) : net_{&net} {}

  /// Throws `wallet_error`.
  std::vector<script_chain> read(std::string_view descriptor, pathless meaning = pathless::itself);

private:
  const network* net_;
  std::size_t keys_ = 0;
};

}  // namespace dovetail::wallet
