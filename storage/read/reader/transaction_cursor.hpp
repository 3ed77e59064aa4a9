#pragma once

#include <unordered_set>

#include "storage/read/node_view.hpp"

namespace dovetail::query {

/// Hands out transactions in the order of their ids, reading only as far as it is asked to.
/// Use it within one snapshot.
///
///     auto cursor = transaction_cursor::paying(source, output_match::script(script));
///     while (const auto found = cursor.next()) use(*found);
class transaction_cursor {
public:
  struct options {
    transaction_range ids;
    direction way = direction::forwards;
    /// Only what this node accepts. It must outlive the cursor.
    node_view* view = nullptr;
    /// Every copy, rather than the one that stands for each txid.
    bool every_copy = false;
  };

  /// Reads every copy in `how.ids`.
  static transaction_cursor all(reader& source, const options& how);
  static transaction_cursor with_txid(reader& source, const hash256& txid, const options& how);
  /// Transactions with an input that spends an output of `txid`: any, or the one given.
  static transaction_cursor spending(reader& source, const hash256& txid,
                                     std::optional<std::uint32_t> index, const options& how);
  /// Transactions with an output that matches. Scans unless `reader::is_indexed(match)`.
  static transaction_cursor paying(reader& source, const output_match& match, const options& how);
  static transaction_cursor paying(reader& source, const output_match& match);

  std::optional<transaction_copy> next();
  /// About how much memory it takes now.
  std::size_t held_bytes() const;
  /// Whether it has no index to go by.
  bool scans() const { return !candidates_; }

private:
  using confirmation = std::function<bool(const transaction_copy&)>;

  transaction_cursor(reader& source, std::optional<std::vector<transaction_id>> candidates,
                     confirmation confirm, const options& how);
  std::optional<transaction_copy> next_candidate();
  std::optional<transaction_copy> next_scanned();
  bool stands_for_txid(const transaction_copy& copy);

  reader* source_;
  /// Those still to be read, the next one last.
  std::optional<std::vector<transaction_id>> candidates_;
  confirmation confirm_;
  options how_;
  /// Set when the candidates come lowest first and include every copy of each txid.
  std::optional<std::unordered_set<hash256>> seen_;
};

}  // namespace dovetail::query
