#pragma once

#include "storage/read/account/account.hpp"
#include "storage/read/reader/transaction_cursor.hpp"

namespace dovetail::query {

/// The outputs of some transactions that match and that nothing in a node's view spends. It asks
/// about spends in one small batch and then in large ones: the first answers come soon, and since
/// a batch may read most of the index, a long run needs few.
class unspent_cursor {
public:
  /// `transactions` is limited to `view`, which must outlive this.
  unspent_cursor(node_view& view, transaction_cursor transactions, output_match match,
                 std::optional<std::uint32_t> only_index = {});
  /// Of all transactions. It goes by the ledger where that has the script or the category.
  unspent_cursor(node_view& view, const output_match& match,
                 std::optional<std::uint32_t> only_index = {});

  /// Valid until the next call; null at the end.
  const coin* next();

private:
  static constexpr std::size_t batch_outputs_max = 1 << 18;
  static constexpr std::size_t batch_bytes_max = 32'000'000;

  bool refill();

  node_view* view_;
  /// One or the other.
  std::optional<transaction_cursor> transactions_;
  std::unique_ptr<account> account_;
  std::optional<account::coin_cursor> account_coins_;
  output_match match_;
  std::optional<std::uint32_t> only_index_;
  std::vector<coin> batch_;
  std::size_t handed_out_ = 0;
  std::size_t batch_outputs_ = 512;
};

}  // namespace dovetail::query
