#pragma once

// Scripts as Esplora describes them, which is as the rust-bitcoin library does.

#include "messages/chain/script.hpp"
#include "messages/json_text.hpp"

namespace dovetail::esplora {

/// A JSON string, such as "OP_0 OP_PUSHBYTES_20 751e...".
void write_assembly(byte_view script, chain_family family, json_text& out);

/// The `scriptpubkey_type`.
std::string_view type_name(byte_view script, chain_family family);

/// The scripts that an input reveals.
struct inner_scripts {
  std::optional<byte_view> redeem;
  /// Of P2WSH, or the leaf of a Taproot script path.
  std::optional<byte_view> witness;
};
inner_scripts inner_scripts_of(byte_view spent_script, byte_view unlocking_bytecode,
                               std::span<const byte_view> witness, chain_family family);

}  // namespace dovetail::esplora
