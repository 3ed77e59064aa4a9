#pragma once

// The columns that `output`, `chain_output` and `unspent_output` share.

#include "storage/sql/table.hpp"

namespace dovetail::query {

/// In the order of `output_columns`.
enum class output_field {
  transaction_hash,
  output_index,
  value_satoshis,
  locking_bytecode,
  token_category,
  fungible_token_amount,
  capability,
  commitment,
  end
};

/// For the notice that a query scans.
inline constexpr std::string_view output_keys =
    "transaction_hash, token_category, and locking_bytecode or a prefix of it that is not the "
    "start of an address";

std::vector<table_column> output_columns();
void output_column(int number, const outpoint& point, const output_view& output, sql_result value);

}  // namespace dovetail::query
