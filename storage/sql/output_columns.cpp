#include "storage/sql/output_columns.hpp"

namespace dovetail::query {

std::vector<table_column> output_columns() {
  return {{"transaction_hash BLOB", role::txid},
          {"output_index INTEGER", role::index},
          {"value_satoshis INTEGER"},
          {"locking_bytecode BLOB", role::script},
          {"token_category BLOB", role::category},
          {"fungible_token_amount INTEGER"},
          {"nonfungible_token_capability TEXT"},
          {"nonfungible_token_commitment BLOB", role::commitment}};
}

void output_column(int number, const outpoint& point, const output_view& output, sql_result value) {
  using enum output_field;
  const auto field = static_cast<output_field>(number);
  const auto [token, script] = split_output(output);
  if (field == transaction_hash) value.set(point.hash);
  if (field == output_index) value.set(std::int64_t{point.index});
  if (field == value_satoshis) value.set(output.value);
  if (field == locking_bytecode) value.set(script);
  if (!token) return;
  if (field == token_category) value.set(token->category);
  if (field == fungible_token_amount) value.set(token->amount);
  if (!token->capability) return;
  if (field == capability) value.set(to_string(*token->capability));
  if (field == commitment) value.set(token->commitment);
}

}  // namespace dovetail::query
