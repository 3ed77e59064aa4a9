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

  output_view output() const { return {value, script}; }
};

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
