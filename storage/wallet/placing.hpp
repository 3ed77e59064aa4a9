#pragma once

#include "messages/wallet/script_chain.hpp"
#include "storage/read/reader/reader.hpp"

namespace dovetail::wallet {

/// A wallet, and the network that it was read for.
struct placed_wallet {
  network net;
  std::vector<script_chain> chains;
};

/// Reads a wallet for the one of `networks` that takes it. Nothing if several do. If none does, it
/// throws the likeliest `wallet_error`.
std::optional<placed_wallet> place_wallet(std::string_view text, std::span<const network> networks);
/// The same for the networks of the followed nodes, or of the one that is named. Where the network
/// is not clear, it throws `query::unknown_node`.
placed_wallet place_wallet(std::string_view text, query::reader& source,
                           const std::optional<std::string>& node, std::span<const network> known);

}  // namespace dovetail::wallet
