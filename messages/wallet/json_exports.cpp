#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "messages/wallet/exports.hpp"

namespace dovetail::wallet {
namespace {

using export_json = nlohmann::json;

/// Null if there is none.
const export_json& member_of(const export_json& object, const std::string& key) {
  static const export_json none;
  return object.contains(key) ? object.at(key) : none;
}

std::string text_under(const export_json& object, const std::string& key) {
  const export_json& value = member_of(object, key);
  if (value.is_string()) return value.get<std::string>();
  throw wallet_error{fmt::format("the export has no text under \"{}\"", key)};
}

void read_core(const export_json& descriptors, chain_list& found) {
  for (const export_json& entry : descriptors) {
    const auto chains =
        found.add(entry.is_string() ? entry.get<std::string>() : text_under(entry, "desc"));
    const export_json& internal = member_of(entry, "internal");
    const export_json& next = member_of(entry, "next");
    for (script_chain& chain : chains) {
      if (internal.is_boolean() && chains.size() == 1) chain.is_change = internal.get<bool>();
      if (next.is_number_unsigned()) {
        chain.issued = std::min<std::int64_t>(next.get<std::uint32_t>(), first_hardened);
      }
    }
  }
}

/// Specter means both chains, whether it writes no path or only the receiving one.
void read_specter(const std::string& descriptor, chain_list& found) {
  const std::string both = replacing(without_checksum(descriptor), "/0/*", "/<0;1>/*");
  found.add(replacing(both, "{0,1}", "<0;1>"), pathless::both_chains);
}

/// The key at the top of the file is the master's, which has no addresses.
bool read_coldcard(const export_json& file, chain_list& found) {
  constexpr std::array<std::pair<const char*, const char*>, 4> accounts{{{"bip84", "wpkh(KEY)"},
                                                                         {"bip49", "sh(wpkh(KEY))"},
                                                                         {"bip44", "pkh(KEY)"},
                                                                         {"bip86", "tr(KEY)"}}};
  bool has_account = false;
  for (const auto& [section, form] : accounts) {
    const export_json& account = member_of(file, section);
    if (account.is_null()) continue;
    const auto chains =
        found.add(replacing(form, "KEY", text_under(account, "xpub")), pathless::both_chains);
    if (account.contains("first")) found.check_first(chains.front(), text_under(account, "first"));
    has_account = true;
  }
  return has_account;
}

std::string electrum_key(const export_json& keystore) {
  if (keystore.contains("keypairs")) throw private_key_error();
  if (keystore.contains("mpk")) {
    throw wallet_error{"wallets of Electrum 1, which have no extended key, are not supported"};
  }
  return text_under(keystore, "xpub");
}

std::span<script_chain> read_electrum_multisig(const export_json& file, std::string_view type,
                                               chain_list& found) {
  const std::size_t of = type.find("of");
  const auto threshold = whole_number(type.substr(0, of));
  const auto count = of == type.npos ? std::nullopt : whole_number(type.substr(of + 2));
  if (!threshold || !count || *count == 0) {
    throw wallet_error{"this type of Electrum wallet is not supported: give its descriptor"};
  }
  std::vector<std::string> keys;
  while (keys.size() < *count) {
    // Electrum 4.5 dropped the slash.
    const std::string name = fmt::format("x{}", keys.size() + 1);
    keys.push_back(electrum_key(member_of(file, file.contains(name) ? name : name + '/')));
  }
  const key_purpose purpose = extended_key::parse(keys.front(), found.net()).purpose();
  const bool is_nested =
      purpose == key_purpose::nested_multisig || purpose == key_purpose::nested_segwit;
  return found.add_multisig(
      purpose == key_purpose::unstated ? "sh(" : (is_nested ? "sh(wsh(" : "wsh("), *threshold,
      keys);
}

void read_electrum(const export_json& file, chain_list& found) {
  const std::string type = text_under(file, "wallet_type");
  const export_json& addresses = member_of(file, "addresses");
  if (type.starts_with("imported")) {
    if (!member_of(member_of(file, "keystore"), "keypairs").empty()) throw private_key_error();
    for (auto each = addresses.begin(); each != addresses.end(); ++each) {
      const bool is_listed = addresses.is_array() && each->is_string();
      if (!is_listed && !addresses.is_object()) throw wallet_error{"its addresses are not text"};
      found.add(fmt::format("addr({})", is_listed ? each->get<std::string>() : each.key()));
    }
    return;
  }
  const auto chains = type == "standard"
                          ? found.add_key(electrum_key(member_of(file, "keystore")), true)
                          : read_electrum_multisig(file, type == "2fa" ? "2of3" : type, found);
  for (script_chain& chain : chains) {
    const export_json& listed = member_of(addresses, chain.is_change ? "change" : "receiving");
    if (!listed.is_array() || listed.empty() || !listed.front().is_string()) continue;
    found.check_first(chain, listed.front().get<std::string>());
    chain.issued = std::ssize(listed);
  }
}

}  // namespace

void read_json_export(std::string_view text, chain_list& found) {
  // Electrum appends its changes to the file, each after a comma. The parser's own complaint is
  // not passed on, because it quotes the text.
  const export_json values = export_json::parse(fmt::format("[{}]", text), nullptr, false);
  if (values.is_discarded())
    throw wallet_error{"the wallet starts like JSON, but is not valid JSON"};
  const export_json& file = values.at(0);
  if (file.contains("wallet_type")) return read_electrum(file, found);
  if (values.size() > 1) throw wallet_error{"the wallet holds several JSON values"};
  if (file.is_array()) return read_core(file, found);
  if (file.contains("descriptors")) return read_core(file.at("descriptors"), found);
  for (const char* key : {"descriptor", "recv_descriptor"}) {
    if (file.contains(key)) return read_specter(text_under(file, key), found);
  }
  if (read_coldcard(file, found)) return;
  if (file.contains("p2wsh") || file.contains("bip48_2")) {
    throw wallet_error{
        "this export has the keys of one cosigner: give the whole multisig wallet's"};
  }
  throw wallet_error{
      "this JSON is no export of Specter, Coldcard, Electrum, Electron Cash or Bitcoin Core: give "
      "the wallet's descriptor"};
}

}  // namespace dovetail::wallet
