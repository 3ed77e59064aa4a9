#pragma once

// For the files that describe the entities.

#include "storage/graphql/model/model.hpp"

namespace dovetail::graphql {

std::vector<entity> block_entities();
std::vector<entity> node_entities();
std::vector<entity> transaction_entities();
std::vector<entity> authchain_entities();

/// Guesses, which only have to rank plans.
inline constexpr double chain_blocks = 1e6;
inline constexpr double block_transactions = 1e3;
inline constexpr double chain_transactions = chain_blocks * block_transactions;

using column_reader = decltype(column::read);

inline column nullable(column plain) {
  plain.nullable = true;
  return plain;
}
inline column computed(std::string_view name, scalar type, column_reader read,
                       std::string_view description = {}) {
  return {.name = name,
          .type = type,
          .read = read,
          .role = column_role::computed,
          .nullable = true,
          .description = description};
}
inline column hidden(std::string_view name, scalar type, column_reader read = nullptr) {
  return {name, type, read, column_role::hidden};
}
inline column id_column(std::string_view name, std::string_view relation, column_reader read) {
  return {.name = name, .read = read, .id_of = relation};
}

inline cell read_transaction_id(row_store& store, const row& from) {
  return store.internal_id(*from.transaction);
}
inline cell read_transaction_hash(row_store&, const row& from) {
  return to_cell(from.transaction->hash);
}
/// The id of the transaction whose hash is in a cell; null if it is not stored.
template <std::size_t position>
cell read_id_by_hash(row_store& store, const row& from) {
  const auto found = store.transaction((*from.cells)[position]);
  return found ? store.internal_id(*found) : cell{};
}

/// Runs the SQL of an access that has no `find`.
bool find_in_table(const lookup& asked, const row_visitor& visit);

/// Every distinct transaction within the lookup's bounds on the id.
bool each_transaction(const lookup& asked,
                      const std::function<bool(const shared_transaction&)>& visit);

/// The fields that transactions and blocks both add up.
struct value_totals {
  std::int64_t inputs = 0;
  std::int64_t outputs = 0;
  query::amount_sum created;

  void add(const query::shared_view& transaction);
};

}  // namespace dovetail::graphql
