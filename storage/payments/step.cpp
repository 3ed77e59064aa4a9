#include "storage/payments/step.hpp"

#include "storage/answers/parts.hpp"
#include "storage/read/maturity.hpp"

namespace dovetail::payments {

bool step::pays(query::transaction_id id, byte_view raw, transaction_view& parsed) const {
  parsed.parse(raw);
  source().rule_out_false_tokens(id, parsed);
  return std::ranges::any_of(parsed.outputs(),
                             [&](const output_view& each) { return watched.is_paid_by(each); });
}

void step::report(json row, const std::string& cursor_text) {
  row["cursor"] = cursor_text;
  events.push_back(std::move(row));
}

void step::report_payment(const transaction_view& payer, const hash256& txid, std::uint32_t output,
                          const std::optional<block_ref>& block, const std::string& cursor_text) {
  constexpr std::size_t keys = 15;
  json row = json::object();
  // Growing would copy every key and value, since the keys are const.
  row.get_ref<json::object_t&>().reserve(keys);
  script_bytes += payer.outputs()[output].script.size();
  row["event"] = "payment";
  row["transaction_hash"] = txid.hex();
  row["output_index"] = output;
  query::add_output_columns(row, payer.outputs()[output], net);
  // Unlike satoshis, these go far past the 2^53 at which many parsers begin to round.
  if (json& amount = row["fungible_token_amount"]; amount.is_number()) amount = amount.dump();
  row["is_coinbase"] = payer.is_coinbase();
  row["is_pegout"] = query::kind_of_output(payer, output) == query::coin_kind::pegout;
  row["height"] = block ? json(block->height) : json();
  row["block_hash"] = block ? json(block->hash.hex()) : json();
  report(std::move(row), cursor_text);
}

}  // namespace dovetail::payments
