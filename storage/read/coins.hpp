#pragma once

#include "storage/read/transaction_cursor.hpp"

namespace dovetail::query {

/// An output in one node's view.
struct coin {
  outpoint point;
  position at;
  std::int64_t value = 0;
  /// With any token prefix.
  bytes script;
  bool may_hold_tokens = true;

  static coin of(const outpoint& point, const position& at, const output_view& output) {
    return {point, at, output.value, to_bytes(output.script), output.may_hold_tokens};
  }
  output_view output() const { return {value, script, may_hold_tokens}; }
  /// Nodes leave OP_RETURN outputs, overlong scripts and the genesis block out of their coin set.
  bool is_spendable() const;
};

/// An output that is no coin, and is not listed even among the unspent outputs.
bool is_overlong(const output_view& output);

/// The outputs of some transactions that match and that nothing in a node's view spends. It asks
/// about spends in one small batch and then in large ones: the first answers come soon, and since
/// a batch may read most of the index, a long run needs few.
class unspent_cursor {
public:
  /// `transactions` is limited to `view`, which must outlive this.
  unspent_cursor(node_view& view, transaction_cursor transactions, output_match match,
                 std::optional<std::uint32_t> only_index = {});
  unspent_cursor(node_view& view, const output_match& match);

  /// Valid until the next call; null at the end.
  const coin* next();

private:
  static constexpr std::size_t batch_outputs_max = 1 << 18;
  static constexpr std::size_t batch_bytes_max = 32'000'000;

  bool refill();

  node_view* view_;
  transaction_cursor transactions_;
  output_match match_;
  std::optional<std::uint32_t> only_index_;
  std::vector<coin> batch_;
  std::size_t handed_out_ = 0;
  std::size_t batch_outputs_ = 512;
};

}  // namespace dovetail::query
