#include "messages/wallet/script_chain.hpp"

#include <algorithm>

#include "messages/chain/codec.hpp"
#include "messages/chain/hash160.hpp"
#include "messages/chain/script.hpp"

namespace dovetail::wallet {
namespace {

void append_count(bytes& script, std::size_t count) {
  constexpr std::uint8_t op_before_1 = 0x50;
  if (count > 16) script.push_back(1);
  script.push_back(static_cast<std::uint8_t>(count > 16 ? count : op_before_1 + count));
}

bytes inner_script(const script_recipe& recipe, std::vector<bytes>& keys) {
  using enum script_recipe::core;
  constexpr std::uint8_t check_signature = 0xac;
  constexpr std::uint8_t check_signatures = 0xae;
  if (recipe.inner == raw) return recipe.script;
  if (recipe.inner == pkh) return p2pkh_script(hash160(keys.at(0)));
  if (recipe.inner == wpkh) return witness_script(0, hash160(keys.at(0)));
  if (recipe.inner == tr) return witness_script(1, taproot_output_key(keys.at(0)));
  if (recipe.inner == sortedmulti) std::ranges::sort(keys, {}, as_text);
  bytes script;
  if (recipe.inner != pk) append_count(script, recipe.threshold);
  for (const bytes& key : keys) append_push(script, key);
  if (recipe.inner != pk) append_count(script, keys.size());
  script.push_back(recipe.inner == pk ? check_signature : check_signatures);
  return script;
}

}  // namespace

bool script_chain::is_ranged() const {
  return std::ranges::any_of(keys, [](const chain_key& key) { return key.parent.has_value(); });
}

std::optional<std::string> script_chain::path_at(std::uint32_t index) const {
  return is_ranged() ? std::optional{path_prefix + std::to_string(index)} : std::nullopt;
}

std::vector<bytes> script_chain::keys_at(std::uint32_t index) const {
  std::vector<bytes> derived;
  derived.reserve(keys.size());
  for (const chain_key& key : keys) {
    derived.push_back(key.parent ? to_bytes(key.parent->child(index).public_key()) : key.fixed);
  }
  return derived;
}

bytes script_chain::script_of(std::vector<bytes> derived_keys) const {
  bytes script = inner_script(recipe, derived_keys);
  if (recipe.in_wsh) script = witness_script(0, sha256(script).data);
  return recipe.in_sh ? p2sh_script(hash160(script)) : script;
}

}  // namespace dovetail::wallet
