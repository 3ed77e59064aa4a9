#pragma once

#include "messages/chain/transaction.hpp"
#include "storage/payments/request.hpp"

namespace dovetail::payments {

/// The locking bytecode of an address or script. Throws `query::bad_question`, which says where it
/// stood.
bytes script_of(const watched_text& written, const std::optional<network>& net,
                std::span<const network> known);

/// The scripts that a consumer watches. Nearly every output is ruled out by one bit, so the cost of
/// asking does not grow with the list.
class watch_list {
public:
  explicit watch_list(std::vector<bytes> scripts);

  /// Whatever tokens the output holds.
  bool is_paid_by(const output_view& output) const;
  /// The hashes that the index files them under, in the index's order.
  const std::vector<hash256>& index_hashes() const { return index_hashes_; }
  std::size_t size_bytes() const { return size_bytes_; }

private:
  std::size_t bit_of(byte_view script) const;

  /// Sorted and distinct.
  std::vector<bytes> scripts_;
  std::vector<bool> filter_;
  std::vector<hash256> index_hashes_;
  std::size_t size_bytes_ = 0;
};

}  // namespace dovetail::payments
