#include "messages/chain/address.hpp"

#include <fmt/format.h>

#include "messages/chain/text.hpp"
#include "storage/answers/parts.hpp"
#include "storage/read/account/address_history.hpp"

namespace dovetail::query {
namespace {

bytes script_asked(const address_question& question, const stored_node& node,
                   const std::optional<network>& net, const context& asked) {
  if (question.is_script) {
    if (auto script = from_hex(trim(question.text))) return std::move(*script);
    throw bad_question{
        fmt::format("{} is not bytecode: that is pairs of hex digits", in_quotes(question.text))};
  }
  if (!net) {
    throw bad_question{
        fmt::format("the addresses of network {} are unknown: its configuration is needed",
                    in_quotes(node.network))};
  }
  try {
    return address_to_script(question.text, *net, asked.networks);
  } catch (const address_error& problem) {
    throw bad_question{problem.what()};
  }
}

history_request page_asked(node_view& view, const address_question& question) {
  if (!question.before) return {question.history_max, {}};
  const hash256 txid = parse_hash(*question.before, "a txid");
  const auto copy = view.find(txid);
  if (!copy) {
    throw not_found{fmt::format("{} does not have transaction {} now: start from the first page",
                                printable(view.node().name), txid.hex())};
  }
  return {question.history_max, view.position_of(*copy)};
}

history_request skipping(const account& held, history_request request, std::size_t count) {
  if (count == 0) return request;
  account::history_cursor entries{held, direction::backwards, request.before};
  while (const history_entry* entry = count > 0 ? entries.next() : nullptr) {
    if (std::exchange(request.before, entry->at) != entry->at) --count;
  }
  return request;
}

json double_spend_at(node_view& view, const hash256& txid, const position& at) {
  return at.mined() ? json() : double_spend_json(view.source(), view.node().id, txid);
}

void add_history(json& answer, node_view& view, const history_page& page) {
  json rows = json::array();
  for (const auto& entry : page.entries) {
    rows.push_back({{"transaction_hash", entry.txid.hex()},
                    {"height", height_json(entry.at)},
                    {"transaction_index", entry.at.mined() ? json(entry.at.index) : json()},
                    {"received_satoshis", amount_json(entry.received)},
                    {"sent_satoshis", amount_json(entry.sent)},
                    {"double_spend_proof", double_spend_at(view, entry.txid, entry.at)}});
  }
  answer["history"] = std::move(rows);
  const bool continues = page.has_more && !page.entries.empty();
  answer["next_before"] = continues ? json(page.entries.back().txid.hex()) : json();
}

json tokens_json(const std::map<std::string, token_tally>& tallies, list_window listed) {
  json tokens = json::array();
  for (std::size_t index = 0; const auto& [category, tally] : tallies) {
    if (!listed.contains(index++)) continue;
    tally.add_columns(tokens.emplace_back(json{{"token_category", category}}));
  }
  return tokens;
}

void add_holdings(json& answer, node_view& view, const account& held,
                  const std::optional<network>& net, const context& asked) {
  const list_window window = asked.window("unspent_outputs");
  const account_totals& totals = held.totals();
  std::map<std::string, token_tally> tallies;
  std::vector<coin> listed;
  // The rest of the last one's transaction is read too, since outputs are listed in their order.
  const auto wants = [&](const coin& next) {
    return listed.size() < window.end || (!listed.empty() && listed.back().at == next.at);
  };
  account::coin_cursor coins{held, direction::backwards};
  for (std::int64_t tokens_left = totals.token_coins; const coin* each = coins.next();) {
    if (!each->spendable) continue;
    if (!wants(*each) && tokens_left == 0) break;
    if (wants(*each)) listed.push_back(*each);
    if (const auto token = split_output(each->output()).token) {
      tallies[token->category.hex()].add(*token);
      --tokens_left;
    }
  }
  std::ranges::sort(listed, [](const coin& one, const coin& other) {
    return std::tie(other.at, one.point.index) < std::tie(one.at, other.point.index);
  });
  json unspent = json::array();
  for (const coin& each : window.of(std::span{listed})) {
    unspent.emplace_back(coin_json(each, net))["double_spend_proof"] =
        double_spend_at(view, each.point.hash, each.at);
  }
  answer["balance_satoshis"] = amount_json(totals.balance);
  answer["unconfirmed_satoshis"] = amount_json(totals.unconfirmed);
  answer["received_satoshis"] = amount_json(totals.received);
  answer["transaction_count"] = totals.transactions;
  answer["token_count"] = tallies.size();
  answer["tokens"] = tokens_json(tallies, asked.window("tokens"));
  answer["unspent_output_count"] = totals.coins;
  answer["unspent_outputs"] = std::move(unspent);
}

}  // namespace

json address_answer(reader& source, const address_question& question, const context& asked) {
  const reader::snapshot current{source};
  node_view view{source, choose_node(source, asked.node)};
  const auto net = source.network_named(view.node().network, asked.networks);
  const bytes script = script_asked(question, view.node(), net, asked);
  const history_request request = page_asked(view, question);

  json answer{{"address", address_json(script, net)}, {"locking_bytecode", to_hex(script)}};
  answer.update(view_json(view.node()));
  if (question.history_only) {
    add_history(answer, view, address_history(view, script, request));
    return answer;
  }
  const account held{view, account_name::script(script)};
  add_holdings(answer, view, held, net, asked);
  add_history(answer, view, page_of(held, skipping(held, request, asked.window("history").first)));
  return answer;
}

}  // namespace dovetail::query
