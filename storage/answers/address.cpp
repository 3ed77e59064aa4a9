#include "messages/chain/address.hpp"

#include <fmt/format.h>

#include "messages/chain/text.hpp"
#include "storage/answers/parts.hpp"
#include "storage/read/account/address_history.hpp"
#include "storage/read/maturity.hpp"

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

void add_history(json& answer, node_view& view, const history_page& page, const context& asked) {
  add_list(answer, "history", asked, [&](const row_taker& take) {
    for (const auto& entry : page.entries) {
      take({{"transaction_hash", entry.txid.hex()},
            {"height", height_json(entry.at)},
            {"transaction_index", entry.at.mined() ? json(entry.at.index) : json()},
            {"received_satoshis", amount_json(entry.received)},
            {"sent_satoshis", amount_json(entry.sent)},
            {"double_spend_proof", double_spend_at(view, entry.txid, entry.at)}});
    }
  });
  const bool continues = page.has_more && !page.entries.empty();
  answer["next_before"] = continues ? json(page.entries.back().txid.hex()) : json();
}

void add_tokens(json& answer, const account& held, const context& asked) {
  std::map<std::array<std::uint8_t, sizeof(hash256)>, token_tally> tallies;
  account::coin_cursor coins{held, direction::backwards};
  std::int64_t tokens_left = held.totals().token_coins;
  while (const coin* each = tokens_left > 0 ? coins.next() : nullptr) {
    const auto token = split_output(each->output()).token;
    if (!token || !each->spendable) continue;
    tallies[token->category.display()].add(*token);
    --tokens_left;
  }
  answer["token_count"] = tallies.size();
  add_list(answer, "tokens", asked, [&](const row_taker& take) {
    const list_window listed = asked.window("tokens");
    for (std::size_t index = 0; const auto& [category, tally] : tallies) {
      if (!listed.contains(index++)) continue;
      json row{{"token_category", to_hex(category)}};
      tally.add_columns(row);
      take(std::move(row));
    }
  });
}

amount_sum immature_total(node_view& view, const account& held) {
  amount_sum total;
  coin_kinds kinds{view};
  account::coin_cursor coins{held, direction::backwards};
  while (const coin* each = coins.next()) {
    if (each->at.height < first_immature_height(view.node())) break;
    if (each->spendable && is_immature(kinds.of(*each), each->at, view.node()))
      total += each->value;
  }
  return total;
}

/// The newest transaction's come first, in the order of their indexes.
void visit_unspent(const account& held, list_window listed,
                   const std::function<void(const coin&)>& visit) {
  account::coin_cursor coins{held, direction::backwards};
  std::vector<coin> siblings;
  std::size_t index = 0;
  for (const coin* next = coins.next(); next != nullptr && index < listed.end;) {
    for (const position at = next->at; next != nullptr && next->at == at; next = coins.next()) {
      if (next->spendable) siblings.push_back(*next);
    }
    for (; !siblings.empty(); siblings.pop_back()) {
      if (listed.contains(index++)) visit(siblings.back());
    }
  }
}

void add_holdings(json& answer, node_view& view, const account& held,
                  const std::optional<network>& net, const context& asked) {
  const account_totals& totals = held.totals();
  answer["balance_satoshis"] = amount_json(totals.balance);
  answer["unconfirmed_satoshis"] = amount_json(totals.unconfirmed);
  answer["immature_satoshis"] = amount_json(immature_total(view, held));
  answer["received_satoshis"] = amount_json(totals.received);
  answer["transaction_count"] = totals.transactions;
  add_tokens(answer, held, asked);
  answer["unspent_output_count"] = totals.coins;
  coin_kinds kinds{view};
  add_list(answer, "unspent_outputs", asked, [&](const row_taker& take) {
    visit_unspent(held, asked.window("unspent_outputs"), [&](const coin& each) {
      const coin_kind kind = kinds.of(each);
      json row = coin_json(each, net);
      row["is_pegout"] = kind == coin_kind::pegout;
      row["is_immature"] = is_immature(kind, each.at, view.node());
      row["double_spend_proof"] = double_spend_at(view, each.point.hash, each.at);
      take(std::move(row));
    });
  });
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
    add_history(answer, view, address_history(view, script, request), asked);
    return answer;
  }
  const account held{view, account_name::script(script)};
  add_holdings(answer, view, held, net, asked);
  add_history(answer, view, page_of(held, skipping(held, request, asked.window("history").first)),
              asked);
  return answer;
}

}  // namespace dovetail::query
