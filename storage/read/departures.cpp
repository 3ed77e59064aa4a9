#include "storage/read/departures.hpp"

#include "storage/core/database.hpp"

namespace dovetail::query {
namespace {

// Format 1 has the columns before `replaced_by`.
enum history_column { history_reason = 5, history_replaced_by, history_raw };

/// Newest first.
storage::statement history_of(reader& source, node_id node, const hash256& txid) {
  source.looked_at().add(key_of_hash(txid));
  return source.connection().query(
      "SELECT * FROM node_transaction_history"
      " WHERE transaction_hash = ? AND node_internal_id = ? ORDER BY internal_id DESC",
      txid, node);
}

}  // namespace

std::optional<departure> last_departure(reader& source, node_id node, const hash256& txid) {
  auto row = history_of(source, node, txid);
  if (!row.step()) return {};
  departure found{std::string{row.text(history_reason)}};
  if (row.has_value(history_replaced_by)) found.replaced_by = row.hash(history_replaced_by);
  return found;
}

std::optional<transaction_copy> replaced_transaction(reader& source, const stored_node& node,
                                                     const hash256& txid) {
  for (auto row = history_of(source, node.id, txid); row.step();) {
    if (!row.has_value(history_raw)) continue;
    try {
      const shared_view view{row.blob(history_raw), [&](transaction_view& parsed) {
                               if (!node.first_token_height) parsed.rule_out_tokens();
                             }};
      if (view.whole().txid() == txid) return transaction_copy{0, txid, view.shared_raw(), view};
    } catch (const decode_error& problem) {
      source.connection().damaged(problem.what());
    }
    source.connection().damaged("a replaced transaction does not have its hash");
  }
  return {};
}

}  // namespace dovetail::query
