#pragma once

#include "messages/chain/token.hpp"
#include "storage/ledger/records.hpp"
#include "storage/read/reader/records.hpp"

namespace dovetail::query {

/// An output that is no coin, and is not listed even among the unspent outputs.
bool is_overlong(const output_view& output);
/// Nodes leave OP_RETURN outputs, overlong scripts and the genesis block out of their coin set.
bool is_spendable(const output_view& output, block_height height);

/// An output in one node's view.
struct coin {
  outpoint point;
  position at;
  std::int64_t value = 0;
  /// With any token prefix.
  bytes script;
  bool may_hold_tokens = true;
  bool spendable = true;

  static coin of(const outpoint& point, const position& at, const output_view& output) {
    return {point,
            at,
            output.value,
            to_bytes(output.script),
            output.may_hold_tokens,
            is_spendable(output, at.height)};
  }
  output_view output() const { return {value, script, may_hold_tokens}; }
  bool has_token() const { return may_have_token(script) && split_output(output()).token; }
  /// Only for one that is mined.
  ledger::place place() const {
    return {at.height, static_cast<std::uint32_t>(at.index), point.index};
  }
};

/// Whose outputs: one locking bytecode's, or one token category's.
struct account_name {
  ledger::subject_kind kind = ledger::subject_kind::script;
  /// The category, or the single SHA-256 of the bytecode.
  hash256 hash;
  /// Where a script is named by its hash alone, the `script` of its coins may lack this.
  std::optional<bytes> locking_bytecode;

  static account_name script(byte_view locking_bytecode);
  static account_name script_hash(const hash256& hash) {
    return {ledger::subject_kind::script, hash};
  }
  static account_name category(const hash256& hash) {
    return {ledger::subject_kind::category, hash};
  }

  ledger::subject subject() const { return ledger::subject::of(kind, hash); }
  bool owns(const output_view& output) const;
  /// Those that it owns, without a pass over a wide transaction.
  shared_view::indexes outputs_in(const shared_view& payer) const;
  /// Makes a coin of this account from the ledger's, reusing the memory of `into`.
  void expand(const ledger::coin& kept, coin& into) const;
};

}  // namespace dovetail::query
