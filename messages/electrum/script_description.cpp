#include "messages/electrum/script_description.hpp"

#include <algorithm>

#include "messages/chain/address.hpp"
#include "messages/chain/hash160.hpp"
#include "messages/chain/script.hpp"
#include "messages/electrum/node_assembly.hpp"

namespace dovetail::electrum {
namespace {

template <class Test>
bool every_instruction(byte_view script, const Test& passes) {
  for (script_reader reader{script}; const auto next = reader.next();) {
    if (next->truncated || !passes(*next)) return false;
  }
  return true;
}

/// Nodes' RPC is stricter about two types than `script_type_on`.
script_type type_to_nodes(byte_view script, chain_family family) {
  constexpr std::uint8_t last_number_opcode = 0x60;
  constexpr std::size_t p2s_bytes_max = 201;
  const script_type type = script_type_on(family, script);
  const auto is_data = [](const instruction& each) { return each.opcode <= last_number_opcode; };
  const auto is_shortest = [](const instruction& each) {
    return !each.is_push() || each.opcode == each.data.size();
  };
  const bool is_cash = family == chain_family::bch;
  const bool falls_short =
      (type == script_type::data_carrier && !every_instruction(script.subspan(1), is_data)) ||
      (type == script_type::multisig && is_cash && !every_instruction(script, is_shortest));
  if (!falls_short) return type;
  return is_cash && script.size() <= p2s_bytes_max ? script_type::p2s : script_type::nonstandard;
}

std::string_view name_to_nodes(script_type type) {
  constexpr auto names = std::to_array<std::string_view>(
      {"nonstandard", "pubkey", "pubkeyhash", "scripthash", "scripthash", "witness_v0_keyhash",
       "witness_v0_scripthash", "witness_v1_taproot", "witness_unknown", "multisig", "nulldata",
       "script", "anchor", "witness_mweb_hogaddr", "witness_mweb_pegin"});
  static_assert(names.size() == static_cast<std::size_t>(script_type::mweb_pegin) + 1);
  return names.at(static_cast<std::size_t>(type));
}

/// The P2PKH address of each key that `script` pushes.
std::vector<std::string> key_addresses(byte_view script, const network& net) {
  std::vector<std::string> addresses;
  for (script_reader reader{script}; const auto next = reader.next();) {
    if (!next->is_push()) continue;
    addresses.push_back(script_to_address(p2pkh_script(hash160(next->data)), net).value());
  }
  return addresses;
}

}  // namespace

void describe_script(byte_view locking_bytecode, const network& net, json_text& out) {
  using enum script_type;
  const script_type type = type_to_nodes(locking_bytecode, net.family);
  out << R"({"asm":)"
      << json_string{node_assembly(locking_bytecode, net.family, script_role::locking)}
      << R"(,"hex":)" << locking_bytecode;

  std::vector<std::string> addresses;
  const bool shows_keys = (type == multisig && net.family != chain_family::btc) ||
                          (type == p2pk && net.family == chain_family::bch);
  if (shows_keys) {
    addresses = key_addresses(locking_bytecode, net);
  } else if (auto own = script_to_address(locking_bytecode, net)) {
    if (net.family != chain_family::bch) out << R"(,"address":)" << json_string{*own};
    addresses.push_back(std::move(*own));
  }
  if (!addresses.empty() && net.family != chain_family::btc) {
    out << R"(,"reqSigs":)" << (type == multisig ? locking_bytecode[0] - 0x50 : 1);
  }
  out << R"(,"type":)" << json_string{name_to_nodes(type)};
  if (!addresses.empty()) {
    out << R"(,"addresses":)";
    out.list(addresses, [&](const std::string& address) { out << json_string{address}; });
  }
  out << "}";
}

}  // namespace dovetail::electrum
