#include "storage/wallet/inquiry.hpp"

#include <fmt/chrono.h>

#include <algorithm>

#include "storage/answers/parts.hpp"
#include "storage/read/lookups.hpp"
#include "storage/read/maturity.hpp"
#include "storage/wallet/placing.hpp"

namespace dovetail::wallet {
namespace {

using query::amount_json;
using query::json;

/// With the two entries of history that it may cause, and the room to sort them.
constexpr std::size_t bytes_per_output = 450;
constexpr std::size_t balance_points_max = 500;

query::stored_node answering_node(query::reader& source, const question& asked, const network& net,
                                  std::span<const std::string> chosen) {
  if (asked.node) return query::choose_node(source, asked.node);
  auto nodes = query::followed_nodes(source);
  std::erase_if(nodes, [&](const query::stored_node& each) { return each.network != net.name; });
  const auto found = std::ranges::find_first_of(nodes, chosen, {}, &query::stored_node::name);
  if (found != nodes.end()) return *found;
  return nodes.size() == 1 ? nodes.front() : query::choose_node(source, {});
}

/// The past needs only the blocks up to it. `height` is nothing for the present.
void need_whole_view(const query::stored_node& node, std::optional<block_height> height) {
  const block_height tip = node.chain.tip.height;
  const bool lacks_blocks =
      tip < 0 || !node.chain.saved.missing_from({0, height.value_or(tip)}).empty();
  const bool is_syncing = node.standing.is_syncing() && height.value_or(tip) == tip;
  if (!lacks_blocks && !is_syncing) return;
  throw incomplete_view{fmt::format("a wallet's totals need every block{}{}",
                                    is_syncing ? ", and the node is still syncing" : "",
                                    query::shortfall_text({&node, 1})),
                        !is_syncing && query::lacks_only_newest(node.chain)};
}

}  // namespace

/// What one snapshot says of the wallet.
class inquiry::reading {
public:
  reading(inquiry& owner, query::reader& source, const inquiry_terms& terms)
      : asked_{owner.asked_},
        net_{owner.net_},
        scripts_{owner.scripts_.value()},
        terms_{terms},
        view_{source, answering_node(source, asked_, net_, terms.chosen_nodes)} {
    if (asked_.at && view_.node().chain.tip.height >= 0) height_ = height_at(view_, *asked_.at);
    if (!terms.allow_partial) need_whole_view(view_.node(), height_);
    outputs_ = find_outputs(view_, scripts_, owner.progress_,
                            [this](std::size_t outputs) { check(outputs); });
    // The window is grown by all payments, since a later one may be what reveals an earlier one.
    if (height_) {
      cut_after(*height_, outputs_);
      scripts_.forget_use();
      for (const owned_output& each : outputs_) scripts_.mark_used(each.script);
    }
    entries_ = history_of(outputs_);
  }

  json answer(const query::context& lists) {
    const std::size_t page_end = end_of_page();
    json made = query::view_json(view_.node());
    made["at_height"] = query::or_null(height_);
    made["gap"] = asked_.wanted.gap;
    add_totals(made);
    add_chains(made);
    add_holdings(made, lists);
    const std::size_t page_start = page_end - std::min(page_end, asked_.history_max);
    query::add_list(made, "history", lists, [&](const query::row_taker& take) {
      for (std::size_t at = page_end; at > page_start; --at) take(history_row(entries_[at - 1]));
    });
    const bool continues = page_start > 0 && page_start < page_end;
    made["next_before"] = continues ? json(entries_[page_start].txid.hex()) : json();
    if (asked_.wants_balance_history) made["balance_history"] = balance_history();
    return made;
  }

  /// Every cell is a number, a date or hex, so nothing needs quotes and nothing is a formula. Whole
  /// satoshis mean the same whatever a spreadsheet takes for the decimal mark.
  void statement(const std::function<void(std::string_view)>& take_line) {
    take_line(
        "date_utc,height,transaction_hash,received_satoshis,sent_satoshis,fee_paid_satoshis,"
        "net_satoshis,balance_satoshis");
    for (const wallet_entry& entry : entries_) {
      const auto time = timestamp_of(entry.at);
      const auto paid = entry.own_inputs == 0 ? 0 : fees_of(entry).paid;
      take_line(fmt::format(
          "{},{},{},{},{},{},{},{}",
          time ? fmt::format("{:%Y-%m-%d %H:%M:%S}", fmt::gmtime(std::time_t{*time})) : "",
          entry.at.mined() ? fmt::to_string(entry.at.height) : "", entry.txid.hex(),
          entry.received.value, entry.sent.value, paid ? fmt::to_string(*paid) : "",
          entry.received.value - entry.sent.value, entry.balance.value));
    }
  }

private:
  void check(std::size_t outputs) const {
    if (outputs > terms_.outputs_max) {
      throw query::bad_question{fmt::format(
          "this wallet has been paid more than {} outputs: ask about its busiest addresses singly",
          terms_.outputs_max)};
    }
    if (terms_.check) terms_.check(scripts_.size_bytes() + outputs * bytes_per_output);
  }

  std::size_t end_of_page() const {
    if (!asked_.before) return entries_.size();
    const auto found = std::ranges::find(entries_, *asked_.before, &wallet_entry::txid);
    if (found != entries_.end()) return found - entries_.begin();
    throw query::not_found{
        fmt::format("transaction {} is not in the wallet's history now: start from the first page",
                    asked_.before->hex())};
  }

  const query::stored_block& block_at(block_height height) {
    if (!block_ || block_->height != height) {
      block_ = view_.source().nearest_block(view_.node().id, height, query::direction::forwards);
    }
    return block_.value();
  }

  std::optional<std::int64_t> timestamp_of(const query::position& at) {
    if (!at.mined()) return {};
    return block_at(at.height).header.timestamp;
  }

  struct entry_fees {
    std::optional<std::int64_t> whole;
    /// Nothing tells who paid for a transaction that has other people's inputs too.
    std::optional<std::int64_t> paid;
  };
  entry_fees fees_of(const wallet_entry& entry) {
    check(outputs_.size());
    const query::transaction_id id =
        entry.at.index +
        (entry.at.mined() ? block_at(entry.at.height).first_transaction : query::first_mempool_id);
    const query::shared_view content = view_.source().load(id).value().view;
    if (entry.own_inputs == 0) return {sources_.fee(content, id), 0};
    if (entry.own_inputs < content.inputs().size()) return {sources_.fee(content, id), {}};
    if (query::has_mweb_part(view_.source(), content, id)) return {};
    const auto fee = query::amount_sum{entry.sent.value - content.output_total().value}.narrow();
    return {fee, fee};
  }

  json double_spend_of(const hash256& txid, const query::position& at) {
    return at.mined() ? json() : query::double_spend_json(view_.source(), view_.node().id, txid);
  }

  json history_row(const wallet_entry& entry) {
    const entry_fees fees = fees_of(entry);
    json row;
    row["transaction_hash"] = entry.txid.hex();
    row["height"] = query::height_json(entry.at);
    row["timestamp"] = query::or_null(timestamp_of(entry.at));
    row["received_satoshis"] = amount_json(entry.received);
    row["sent_satoshis"] = amount_json(entry.sent);
    row["fee_satoshis"] = query::or_null(fees.whole);
    row["fee_paid_satoshis"] = query::or_null(fees.paid);
    row["balance_satoshis"] = amount_json(entry.balance);
    row["double_spend_proof"] = double_spend_of(entry.txid, entry.at);
    return row;
  }

  json balance_history() {
    std::vector<const wallet_entry*> closing;
    for (const wallet_entry& entry : entries_) {
      if (closing.empty() || closing.back()->at.height != entry.at.height) closing.emplace_back();
      closing.back() = &entry;
    }
    json points = json::array();
    const std::size_t count = std::min(closing.size(), balance_points_max);
    for (std::size_t point = 0; point < count; ++point) {
      const wallet_entry& entry =
          *closing[point == 0 ? 0 : point * (closing.size() - 1) / (count - 1)];
      points.push_back({{"height", query::height_json(entry.at)},
                        {"timestamp", query::or_null(timestamp_of(entry.at))},
                        {"balance_satoshis", amount_json(entry.balance)}});
    }
    return points;
  }

  static bool is_held(const owned_output& output) { return output.spendable && !output.spender; }

  /// The node as it was at the height that is asked about, as far as maturity goes.
  query::stored_node node_then() const {
    query::stored_node node = view_.node();
    node.chain.tip.height = height_.value_or(node.chain.tip.height);
    return node;
  }

  void add_totals(json& made) {
    const query::amount_sum balance =
        entries_.empty() ? query::amount_sum{} : entries_.back().balance;
    const auto last_mined = std::find_if(entries_.rbegin(), entries_.rend(),
                                         [](const wallet_entry& each) { return each.at.mined(); });
    const query::stored_node node = node_then();
    query::amount_sum immature;
    for (const owned_output& each : outputs_) {
      if (!is_held(each) || each.at.height < query::first_immature_height(node)) continue;
      if (query::is_immature(kinds_.of({each.point, each.at}), each.at, node))
        immature += each.value;
    }
    made["balance_satoshis"] = amount_json(balance);
    made["unconfirmed_satoshis"] = amount_json(
        {balance.value - (last_mined == entries_.rend() ? 0 : last_mined->balance.value)});
    made["immature_satoshis"] = amount_json(immature);
    made["transaction_count"] = entries_.size();
    made["unspent_output_count"] = std::ranges::count_if(outputs_, is_held);
  }

  void add_chains(json& made) const {
    json& rows = made["chains"] = json::array();
    for (std::size_t number = 0; const script_chain& chain : scripts_.chains()) {
      const window::chain_use& use = scripts_.use_of(number++);
      const auto next = static_cast<std::uint32_t>(use.next_index);
      const bool gives_addresses = chain.is_ranged() && !chain.is_guessed;
      rows.push_back({{"descriptor", chain.descriptor},
                      {"is_change", chain.is_change},
                      {"used_count", use.used_count},
                      {"next_index", chain.is_ranged() ? json(next) : json()},
                      {"next_address",
                       gives_addresses ? query::address_json(chain.script_at(next), net_) : json()},
                      {"scanned_through", use.derived_through}});
    }
  }

  void add_holdings(json& made, const query::context& lists) {
    std::map<std::array<std::uint8_t, sizeof(hash256)>, query::token_tally> tallies;
    for (const owned_output& each : outputs_) {
      if (!is_held(each) || each.token_prefix.empty()) continue;
      const query::coin held = each.as_coin(scripts_);
      const token_view token = split_output(held.output()).token.value();
      tallies[token.category.display()].add(token);
    }
    made["token_count"] = tallies.size();
    query::add_list(made, "tokens", lists, [&](const query::row_taker& take) {
      for (const auto& [category, tally] : tallies) {
        json row{{"token_category", to_hex(category)}};
        tally.add_columns(row);
        take(std::move(row));
      }
    });
    const query::stored_node node = node_then();
    const std::optional<network> net = net_;
    query::add_list(made, "unspent_outputs", lists, [&](const query::row_taker& take) {
      std::size_t left = asked_.unspent_max;
      for (auto each = outputs_.rbegin(); each != outputs_.rend() && left > 0; ++each) {
        if (!is_held(*each)) continue;
        --left;
        check(outputs_.size());
        const query::coin held = each->as_coin(scripts_);
        const query::coin_kind kind = kinds_.of(held);
        const script_place place = scripts_.place_of(each->script);
        const script_chain& chain = scripts_.chains()[place.chain];
        json row = query::coin_json(held, net);
        row["path"] = query::or_null(chain.path_at(place.index));
        row["is_change"] = chain.is_change;
        row["is_pegout"] = kind == query::coin_kind::pegout;
        row["is_immature"] = query::is_immature(kind, held.at, node);
        row["double_spend_proof"] = double_spend_of(held.point.hash, held.at);
        take(std::move(row));
      }
    });
  }

  const question& asked_;
  const network& net_;
  window& scripts_;
  const inquiry_terms& terms_;
  query::node_view view_;
  query::source_finder sources_{view_.source()};
  query::coin_kinds kinds_{view_};
  std::optional<query::stored_block> block_;
  std::optional<block_height> height_;
  std::vector<owned_output> outputs_;
  std::vector<wallet_entry> entries_;
};

void inquiry::prepare(query::reader& source, std::span<const network> known) {
  if (scripts_) return;
  asked_.wanted.check();
  placed_wallet placed = place_wallet(asked_.wallet, source, asked_.node, known);
  net_ = std::move(placed.net);
  scripts_.emplace(std::move(placed.chains), asked_.wanted);
  std::string{}.swap(asked_.wallet);
}

json inquiry::answer(query::reader& source, const query::context& lists,
                     const inquiry_terms& terms) {
  const query::reader::snapshot current{source};
  prepare(source, lists.networks);
  return reading{*this, source, terms}.answer(lists);
}

void inquiry::statement(query::reader& source, std::span<const network> known,
                        const inquiry_terms& terms,
                        const std::function<void(std::string_view)>& take_line) {
  const query::reader::snapshot current{source};
  prepare(source, known);
  reading{*this, source, terms}.statement(take_line);
}

}  // namespace dovetail::wallet
