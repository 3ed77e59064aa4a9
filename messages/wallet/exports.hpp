#pragma once

// The forms in which wallets hand themselves over. What fails throws `wallet_error`.

#include "messages/wallet/descriptor.hpp"

namespace dovetail::wallet {

/// Gathers the chains of one wallet. Every form is turned into descriptors, which one parser reads.
class chain_list {
public:
  explicit chain_list(const network& net) : net_{&net}, reader_{net} {}

  const network& net() const { return *net_; }

  /// Returns the chains that it gave, which are valid until the next call.
  std::span<script_chain> add(std::string_view descriptor, pathless meaning = pathless::itself);
  /// A key that is in no descriptor. Its prefix gives its script type, or else it has all that the
  /// network has. With `is_pkh_if_unstated` it has only P2PKH then.
  std::span<script_chain> add_key(std::string_view key, bool is_pkh_if_unstated = false);
  /// `wrapping` is like "sh(wsh(". The keys are sorted, and have both chains.
  std::span<script_chain> add_multisig(std::string_view wrapping, std::size_t threshold,
                                       std::span<const std::string> keys);
  /// Throws unless the chain starts with the address that its export gives for it.
  void check_first(const script_chain& chain, std::string_view address) const;

  /// Each once.
  std::vector<script_chain> take() &&;

private:
  const network* net_;
  descriptor_reader reader_;
  std::vector<script_chain> chains_;
};

/// Specter, Coldcard's generic file, Electrum, Electron Cash and Bitcoin Core.
void read_json_export(std::string_view text, chain_list& found);
/// BSMS, Coldcard's multisig file, and lines of descriptors or keys such as Sparrow writes.
void read_text_export(std::string_view text, chain_list& found);

/// `text` with each `part` replaced.
std::string replacing(std::string_view text, std::string_view part, std::string_view with);

}  // namespace dovetail::wallet
