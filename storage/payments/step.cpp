#include "storage/payments/step.hpp"

#include "storage/answers/parts.hpp"
#include "storage/read/maturity.hpp"

namespace dovetail::payments {

bool step::concerns(query::transaction_id id, byte_view raw, transaction_view& parsed) {
  parsed.parse(raw);
  source().rule_out_false_tokens(id, parsed);
  return next_part(parsed, id, 0).has_value();
}

std::optional<std::uint32_t> step::next_part(const transaction_view& parsed,
                                             query::transaction_id id, std::uint32_t first) {
  for (std::uint32_t part = first; part < parsed.outputs().size(); ++part) {
    if (watched.is_paid_by(parsed.outputs()[part])) return part;
  }
  if (!spends) return {};
  for (std::uint32_t input = std::max(first, place::first_input) - place::first_input;
       input < parsed.inputs().size(); ++input) {
    const auto spent = sources.output(parsed.inputs()[input].previous, id);
    if (spent && watched.is_paid_by(*spent)) return place::first_input + input;
  }
  return {};
}

void step::report(json row, const std::string& cursor_text) {
  row["cursor"] = cursor_text;
  events.push_back(std::move(row));
}

void step::report_part(const transaction_view& parsed, const hash256& txid, std::uint32_t part,
                       const query::stored_block* block, const std::string& cursor_text) {
  constexpr std::size_t keys = 18;
  const bool is_spend = part >= place::first_input;
  const outpoint point =
      is_spend ? parsed.inputs()[part - place::first_input].previous : outpoint{txid, part};
  const output_view output = is_spend ? sources.output(point).value() : parsed.outputs()[part];
  json row = json::object();
  // Growing would copy every key and value, since the keys are const.
  row.get_ref<json::object_t&>().reserve(keys);
  script_bytes += output.script.size();
  row["event"] = is_spend ? "spend" : "payment";
  row["transaction_hash"] = point.hash.hex();
  row["output_index"] = point.index;
  query::add_output_columns(row, output, net);
  // Unlike satoshis, these go far past the 2^53 at which many parsers begin to round.
  if (json& amount = row["fungible_token_amount"]; amount.is_number()) amount = amount.dump();
  if (const auto number = watched.number_of(output)) {
    const auto [chain, index] = watched.window()->place_of(*number);
    row["path"] = query::or_null(watched.window()->chains()[chain].path_at(index));
    row["is_change"] = watched.window()->chains()[chain].is_change;
    used.push_back(*number);
  }
  if (is_spend) {
    row["spent_by"] = txid.hex();
    row["input_index"] = part - place::first_input;
  } else {
    row["is_coinbase"] = parsed.is_coinbase();
    row["is_pegout"] = query::kind_of_output(parsed, part) == query::coin_kind::pegout;
  }
  row["height"] = block != nullptr ? json(block->height) : json();
  row["block_hash"] = block != nullptr ? json(block->hash.hex()) : json();
  row["timestamp"] = block != nullptr ? json(block->header.timestamp) : json();
  report(std::move(row), cursor_text);
}

}  // namespace dovetail::payments
