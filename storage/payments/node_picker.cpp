#include "storage/payments/node_picker.hpp"

#include <fmt/format.h>

#include "messages/chain/text.hpp"
#include "messages/wallet/wallet.hpp"
#include "storage/payments/watch_list.hpp"
#include "storage/read/node_view.hpp"

namespace dovetail::payments {

void node_picker::list_networks(query::reader& source, const request& asked,
                                std::span<const network> known) {
  is_named_ = asked.node.has_value();
  auto nodes = query::followed_nodes(source);
  if (is_named_ || nodes.empty()) nodes = {node_ = query::choose_node(source, asked.node)};
  for (const std::string& name : asked.network_of) {
    const auto named = std::ranges::find(nodes, name, &query::stored_node::name);
    if (named == nodes.end()) continue;
    nodes = {query::stored_node{*named}};
    break;
  }
  std::vector<std::string> names;
  for (const query::stored_node& each : nodes) {
    if (std::ranges::count(names, printable(each.network)) > 0) continue;
    names.push_back(printable(each.network));
    auto parameters = source.network_named(each.network, known);
    const auto tag = network_tag(each.network, parameters ? parameters->genesis : hash256{});
    const auto fits = [&](const auto& given) { return !given || given->network == tag; };
    if (fits(asked.after) && fits(asked.until))
      networks_.push_back({each.network, std::move(parameters), tag});
  }
  if (!networks_.empty()) return;
  throw query::bad_question{
      fmt::format("the cursor is of another network, not of {}", fmt::join(names, " or "))};
}

void node_picker::keep_networks(const std::function<void(stream_network&)>& check) {
  for (auto each = networks_.end(); each != networks_.begin();) {
    try {
      check(*--each);
    } catch (const std::runtime_error&) {
      if (networks_.size() == 1) throw;
      each = networks_.erase(each);
    }
  }
}

void node_picker::read_chains(std::string_view text) {
  std::optional<wallet::wallet_error> likeliest;
  keep_networks([&](stream_network& each) {
    if (!each.parameters)
      throw query::bad_question{"this network's keys are unknown: its configuration is needed"};
    try {
      each.chains = wallet::read_wallet(text, *each.parameters);
    } catch (const wallet::wallet_error& problem) {
      if (!likeliest || likeliest->is_other_network()) likeliest = problem;
      throw wallet::wallet_error{*likeliest};
    }
  });
}

bool node_picker::find_network(query::reader& source, const request& asked,
                               std::span<const network> known, const query::deadline& end) {
  if (networks_.empty()) {
    list_networks(source, asked, known);
    if (asked.wallet) read_chains(*asked.wallet);
  }
  while (networks_.size() > 1 && checked_ < asked.watched.size()) {
    const watched_text& next = asked.watched[checked_++];
    keep_networks([&](const stream_network& each) { script_of(next, each.parameters, known); });
    if (end.passed()) return false;
  }
  // Only the consumer can tell which network is meant, so this throws the list of nodes.
  if (networks_.size() > 1) query::choose_node(source, {});
  return true;
}

const query::stored_node& node_picker::pick(query::reader& source, const node_advice& advice) {
  auto nodes = source.nodes();
  std::erase_if(nodes, [&](const query::stored_node& each) {
    return each.network != net().name ||
           (each.id != node_.id && (is_named_ || !each.chain.followed));
  });
  if (nodes.empty())
    throw query::not_found{fmt::format("node {} has been forgotten", printable(node_.name))};
  const auto rank = [&](const query::stored_node& each) {
    return std::tuple{each.chain.followed, std::ranges::count(advice.chosen, each.name),
                      each.id == node_.id};
  };
  return node_ = std::move(*std::ranges::max_element(nodes, {}, rank));
}

}  // namespace dovetail::payments
