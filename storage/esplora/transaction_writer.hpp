#pragma once

#include "storage/esplora/answers.hpp"

namespace dovetail::esplora {

/// Writes transactions and their statuses. It remembers the last block, which neighbours in a list
/// often share.
class transaction_writer {
public:
  explicit transaction_writer(answer& to) : chain_{to.chain}, out_{to.out} {}

  /// The saved block at a height of the node's chain.
  const query::stored_block& block_at(block_height height);
  /// The transaction at a position in the node's view.
  query::transaction_copy load(const query::position& at);

  /// Nothing stands for a transaction that the node lacks.
  void write_status(const std::optional<query::position>& at);
  void write(const query::transaction_copy& copy, const std::optional<query::position>& at);
  /// 0 for a coinbase. Throws as `served_chain::fee_of` does.
  std::int64_t fee_of(const query::transaction_copy& copy);

private:
  void write_input(const input_view& input, const query::transaction_copy& spender);
  void write_output(const output_view& output);

  served_chain& chain_;
  json_text& out_;
  std::optional<query::stored_block> block_;
};

/// Adds a member to an object. A sum of amounts need not fit 64 bits.
inline void write_sum(std::string_view key, const query::amount_sum& sum, json_text& out) {
  out.next_item() << fmt::format(R"("{}":{})", key, sum.value);
}

}  // namespace dovetail::esplora
