#pragma once

// Pieces that several answers share.

#include <nlohmann/json.hpp>

#include "storage/answers/answers.hpp"
#include "storage/read/account/amount_sum.hpp"
#include "storage/read/account/unspent_cursor.hpp"

namespace dovetail::query {

template <class T>
json or_null(const std::optional<T>& value) {
  return value ? json(*value) : json();
}

/// Adds a list that may be long, or hands it to `asked.take_list`.
void add_list(json& answer, const char* key, const context& asked, const row_list& rows);

/// A number, or decimal text once it is too large for 64 bits.
json amount_json(const amount_sum& sum);
/// Null in the mempool.
json height_json(const position& at);
json address_json(byte_view locking_bytecode, const std::optional<network>& net);

/// Adds `output`'s columns from the value on, and the address.
void add_output_columns(json& row, const output_view& output, const std::optional<network>& net);
json coin_json(const coin& unspent, const std::optional<network>& net);

/// The double-spend proof against a transaction in the node's mempool, or null.
json double_spend_json(reader& source, node_id node, const hash256& txid);

/// The node's view, and whether it has the transaction, where, or how it lost it.
json standing_json(node_view& view, const hash256& txid);

/// Visits those of a block's transactions that are asked for.
void visit_transactions(reader& source, const stored_block& block, const context& asked,
                        const std::function<void(const transaction_view&)>& visit);

/// The node's name, tip and standing, and whether its chain is whole.
json view_json(const stored_node& node);
/// For the end of a "not found" message: why the nodes may not have it yet.
std::string shortfall_text(std::span<const stored_node> nodes);
/// The chosen node if one is named, otherwise all that are followed.
std::vector<stored_node> nodes_asked(reader& source, const context& asked);
/// Every node: first the one that is asked for, then those that are followed, current and complete.
std::vector<stored_node> nodes_by_preference(reader& source, const context& asked);

/// The tokens in some outputs.
struct token_tally {
  amount_sum fungible;
  std::int64_t nonfungible = 0;

  void add(const token_view& token);
  void add_columns(json& row) const;
};

}  // namespace dovetail::query
