#include "messages/wallet/exports.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>

#include "messages/chain/address.hpp"

namespace dovetail::wallet {
namespace {

std::string wrapped(std::string_view wrapping, std::string_view inside) {
  return fmt::format("{}{}{}", wrapping, inside,
                     std::string(static_cast<std::size_t>(std::ranges::count(wrapping, '(')), ')'));
}

}  // namespace

std::string replacing(std::string_view text, std::string_view part, std::string_view with) {
  return boost::replace_all_copy(std::string{text}, part, with);
}

std::span<script_chain> chain_list::add(std::string_view descriptor, pathless meaning) {
  const std::size_t before = chains_.size();
  std::ranges::move(reader_.read(descriptor, meaning), std::back_inserter(chains_));
  return std::span{chains_}.subspan(before);
}

std::span<script_chain> chain_list::add_key(std::string_view key, bool is_pkh_if_unstated) {
  const auto extended = key_expression{key, *net_, pathless::itself}.extended();
  if (!extended) throw wallet_error{"a key in hex needs a script type, as in pkh(KEY)"};
  const bool is_said_to_be_pkh = is_pkh_if_unstated && extended->purpose() == key_purpose::unstated;
  if (extended->is_cosigner() && !is_said_to_be_pkh) {
    throw wallet_error{
        "this is the key of one cosigner of a multisig wallet, and has no addresses alone: give "
        "the wallet's descriptor or its export, which have all the keys"};
  }
  std::vector<std::string_view> wrappings{"wpkh(", "sh(wpkh(", "pkh(", "tr("};
  if (extended->purpose() != key_purpose::unstated) {
    wrappings = {extended->purpose() == key_purpose::segwit ? "wpkh(" : "sh(wpkh("};
  } else if (is_pkh_if_unstated || net_->family == chain_family::bch) {
    wrappings = {"pkh("};
  }
  const std::size_t before = chains_.size();
  for (const std::string_view wrapping : wrappings) {
    for (script_chain& chain : add(wrapped(wrapping, key), pathless::both_chains)) {
      chain.is_guessed = wrappings.size() > 1;
    }
  }
  return std::span{chains_}.subspan(before);
}

std::span<script_chain> chain_list::add_multisig(std::string_view wrapping, std::size_t threshold,
                                                 std::span<const std::string> keys) {
  return add(wrapped(wrapping, fmt::format("sortedmulti({},{})", threshold, fmt::join(keys, ","))),
             pathless::both_chains);
}

void chain_list::check_first(const script_chain& chain, std::string_view address) const {
  // Devices write the addresses of the public test networks for regtest too.
  network written_for = *net_;
  if (is_for_tests(*net_) && address.starts_with("tb1")) written_for.address_prefix = "tb";
  if (is_for_tests(*net_) && address.starts_with("bchtest:"))
    written_for.address_prefix = "bchtest";
  try {
    if (address_to_script(address, written_for) == chain.script_at(0)) return;
  } catch (const address_error& problem) {
    throw wallet_error{problem.other_network()
                           ? "the export's first address is of another network than " + net_->name
                           : "the export's first address is not an address",
                       problem.other_network()};
  }
  throw wallet_error{
      "the export's first address is not the one that its keys give: export the wallet again"};
}

std::vector<script_chain> chain_list::take() && {
  std::vector<script_chain> distinct;
  for (script_chain& chain : chains_) {
    const auto twin = std::ranges::find_if(distinct, [&](const script_chain& earlier) {
      return earlier.keys == chain.keys && earlier.recipe == chain.recipe;
    });
    if (twin == distinct.end()) {
      distinct.push_back(std::move(chain));
    } else {
      twin->is_guessed = twin->is_guessed && chain.is_guessed;
      twin->issued = std::max(twin->issued, chain.issued);
    }
  }
  if (distinct.empty()) throw wallet_error{"the wallet is empty: it has no descriptor and no key"};
  return distinct;
}

}  // namespace dovetail::wallet
