#pragma once

// A wallet as its owner hands it over. What fails throws `wallet_error`.

#include "messages/wallet/script_chain.hpp"

namespace dovetail::wallet {

/// The chains of descriptors, of an extended public key, or of a file that a wallet exported. There
/// is at least one, and none comes twice. The same text always gives the same order.
///
/// Private keys and seeds are refused. It takes a few keys' derivation, and at most 10,000.
std::vector<script_chain> read_wallet(std::string_view text, const network& net);

/// Refuses a private key or a seed, which needs no network. `read_wallet` does this too.
void refuse_secrets(std::string_view text);

/// For a command line: what the file of that name holds, or standard input for "-", or else the
/// argument itself.
std::string wallet_text_of(const std::string& argument);

}  // namespace dovetail::wallet
