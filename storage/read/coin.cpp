#include "storage/read/coin.hpp"

#include "messages/chain/script.hpp"

namespace dovetail::query {

bool is_overlong(const output_view& output) {
  return output.script.size() > script_bytes_max &&
         split_output(output).locking_bytecode.size() > script_bytes_max;
}

bool is_spendable(const output_view& output, block_height height) {
  return height > 0 && !is_overlong(output) &&
         classify_script(split_output(output).locking_bytecode).type != script_type::data_carrier;
}

account_name account_name::script(byte_view locking_bytecode) {
  return {ledger::subject_kind::script, sha256(locking_bytecode), to_bytes(locking_bytecode)};
}

bool account_name::owns(const output_view& output) const {
  const auto [token, script] = split_output(output);
  if (kind == ledger::subject_kind::category) return token && token->category == hash;
  return locking_bytecode ? as_text(script) == as_text(*locking_bytecode) : sha256(script) == hash;
}

shared_view::indexes account_name::outputs_in(const shared_view& payer) const {
  if (kind == ledger::subject_kind::category)
    return payer.outputs_matching(output_match::token(hash));
  return locking_bytecode ? payer.outputs_matching(output_match::script(*locking_bytecode))
                          : payer.outputs_paying(hash);
}

void account_name::expand(const ledger::coin& kept, coin& into) const {
  into.point = {kept.txid, kept.at.output};
  into.at = {kept.at.height, kept.at.transaction};
  into.value = kept.value;
  into.spendable = kept.spendable;
  into.may_hold_tokens = !kept.detail.empty();
  into.script.clear();
  byte_writer script{into.script};
  if (kind == ledger::subject_kind::category) script.u8(token_prefix_marker).hash(hash);
  script.raw(kept.detail);
  if (locking_bytecode) script.raw(*locking_bytecode);
}

}  // namespace dovetail::query
