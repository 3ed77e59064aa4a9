#pragma once

#include "messages/chain/transaction.hpp"
#include "storage/payments/request.hpp"

namespace dovetail::payments {

/// The locking bytecode of an address or script. Throws `query::bad_question`, which says where it
/// stood.
bytes script_of(const watched_text& written, const std::optional<network>& net,
                std::span<const network> known);

/// The scripts that a consumer watches: those that it lists, and its wallet's window. Nearly every
/// output is ruled out by one hash, so the cost of asking does not grow with them.
class watch_list {
public:
  explicit watch_list(std::vector<bytes> listed, std::optional<wallet::window> window = {});

  /// Whatever tokens the output holds.
  bool is_paid_by(const output_view& output) const;
  bool lists(byte_view script) const;
  /// Sorted and distinct.
  const std::vector<bytes>& listed() const { return scripts_; }
  /// These scripts must not be listed yet.
  void list(std::vector<bytes> more);

  /// Null without a wallet.
  const wallet::window* window() const { return window_ ? &*window_ : nullptr; }
  /// Call `index_window` after making it grow.
  wallet::window* window() { return window_ ? &*window_ : nullptr; }
  void index_window();
  /// The window's number for the script that an output pays.
  std::optional<std::size_t> number_of(const output_view& output) const;

  /// The hashes that the index files them under, in the index's order.
  const std::vector<hash256>& index_hashes() const { return index_hashes_; }
  std::size_t size_bytes() const;

private:
  std::size_t bit_of(byte_view script) const;
  void add_hash(byte_view script);
  void sort_hashes_from(std::size_t first);

  std::vector<bytes> scripts_;
  std::size_t script_bytes_ = 0;
  std::vector<bool> filter_;
  std::optional<wallet::window> window_;
  std::size_t indexed_ = 0;
  std::vector<hash256> index_hashes_;
};

}  // namespace dovetail::payments
