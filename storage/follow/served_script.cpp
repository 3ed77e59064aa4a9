#include "storage/follow/served_script.hpp"

namespace dovetail {
namespace {

query::account account_of(served_chain& chain, const hash256& script_hash) {
  chain.need_history();
  return {chain.view(), query::account_name::script_hash(script_hash), chain.outline()};
}

/// A hash does not show whether its script starts with OP_RETURN. Such a script is known by its
/// outputs: they are all unspent, yet none counts as a coin.
bool is_data_carrier(const query::account& whole) {
  if (whole.totals().coins > 0 || whole.totals().transactions == 0) return false;
  query::account::coin_cursor coins{whole, query::direction::backwards};
  const query::coin* newest = coins.next();
  return newest != nullptr && newest->at.height > 0;
}

}  // namespace

served_script::served_script(served_chain& chain, const hash256& script_hash)
    : account_{account_of(chain, script_hash)}, is_data_{is_data_carrier(account_)} {}

void write_token_data(const output_view& output, json_text& out) {
  const auto token = split_output(output).token;
  if (!token) return;
  out << R"(,"token_data":{"amount":")" << token->amount << R"(","category":)" << token->category;
  if (token->capability) {
    out << R"(,"nft":{"capability":")" << to_string(*token->capability) << R"(","commitment":)"
        << token->commitment << "}";
  }
  out << "}";
}

}  // namespace dovetail
