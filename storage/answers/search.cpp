#include "storage/answers/search.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "messages/chain/address.hpp"
#include "messages/chain/text.hpp"
#include "storage/answers/details.hpp"
#include "storage/answers/parts.hpp"
#include "storage/answers/typed.hpp"
#include "storage/read/lookups.hpp"
#include "storage/read/origin.hpp"
#include "storage/read/reader/transaction_cursor.hpp"

namespace dovetail::query {
namespace {

/// "TXID:1" names its transaction.
std::string_view without_output_index(std::string_view text) {
  const std::size_t colon = text.find_last_not_of("0123456789");
  return colon != text.npos && text[colon] == ':' ? text.substr(0, colon) : text;
}

/// The scheme of a payment link names a coin. CashAddr's is part of the address, so it is not here.
struct link_scheme {
  std::string_view prefix;
  chain_family family;
  std::string_view coin_name;
};
constexpr std::array link_schemes{link_scheme{"bitcoin:", chain_family::btc, "Bitcoin"},
                                  link_scheme{"litecoin:", chain_family::ltc, "Litecoin"}};

/// For text that is neither a hash nor a height: throws unless it may be meant as an address.
void refuse_near_misses(std::string_view text) {
  constexpr std::size_t address_length_min = 14;
  constexpr std::size_t slips_max = 3;
  const std::string_view bare = bare_hex(text);
  const bool is_short = bare.size() < address_length_min;
  if (is_short && text.find_first_not_of("0123456789,._ #+-") == text.npos) {
    throw bad_question{fmt::format("{} is not a height: that is a whole number from 0 to {}",
                                   in_quotes(text), std::numeric_limits<block_height>::max())};
  }
  const std::size_t slips =
      std::ranges::count_if(bare, [](unsigned char c) { return std::isxdigit(c) == 0; });
  if (slips <= (is_short ? 0 : slips_max)) {
    const bool may_be_script = slips == 0 && bare.size() % 2 == 0;
    throw bad_question{fmt::format(
        "{} is not a hash: that has 64 hex digits, and {}{}", in_quotes(text), hash_fault(text),
        may_be_script ? R"(. For locking bytecode, put "script:" in front)" : "")};
  }
  if (is_short) {
    throw bad_question{fmt::format("{} is not a height, a hash or an address", in_quotes(text))};
  }
}

class search {
public:
  search(reader& source, const context& asked)
      : source_{&source}, asked_{asked}, nodes_{nodes_by_preference(source, asked)} {
    if (nodes_.empty()) throw not_found{"no node has connected yet"};
  }

  json height(std::string_view text) {
    return block(locate_block(*source_, text, in_view_of(nodes_.front())), nodes_.front());
  }

  json script(std::string_view hex) {
    return account({.text = std::string{bare_hex(hex)}, .is_script = true}, nodes_.front());
  }

  /// Takes a payment link too.
  json address(std::string_view text) {
    text = text.substr(0, text.find('?'));
    for (const link_scheme& scheme : link_schemes) {
      if (!to_lower(text).starts_with(scheme.prefix)) continue;
      text.remove_prefix(scheme.prefix.size());
      if (text.starts_with("//")) text.remove_prefix(2);
      keep_nodes_of(scheme);
    }
    const auto takes_it = [&](const stored_node& node) {
      const auto net = network_of(node);
      try {
        return net && !address_to_script(text, *net, asked_.networks).empty();
      } catch (const address_error&) {
        return false;
      }
    };
    // If none takes it, the first one's answer says why.
    const auto node = std::ranges::find_if(nodes_, takes_it);
    return account({.text = std::string{text}}, node == nodes_.end() ? nodes_.front() : *node);
  }

  json hash(const hash256& hash, hash_meaning meant) {
    if (json found = by_hash(hash, meant); !found.is_null()) return found;
    // As it stands in raw transactions and blocks.
    if (json found = by_hash(hash256::from_display(hash.data), meant); !found.is_null()) {
      found["reversed"] = true;
      return found;
    }
    throw not_found{"no stored block, transaction or token has this hash" +
                    shortfall_text(followed_nodes(*source_))};
  }

private:
  context in_view_of(const stored_node& node) const {
    context view = asked_;
    view.node = node.name;
    return view;
  }

  std::optional<network> network_of(const stored_node& node) const {
    return source_->network_named(node.network, asked_.networks);
  }

  /// One Base58 address can be valid for all three coins, with a different balance in each.
  void keep_nodes_of(const link_scheme& scheme) {
    std::erase_if(nodes_, [&](const stored_node& node) { return node.family != scheme.family; });
    if (!nodes_.empty()) return;
    throw not_found{
        fmt::format("this link is for {0}, and there is no {0} node", scheme.coin_name)};
  }

  /// A node that the user chose answers for its own network, even if its answer is "not here".
  stored_node viewer_for(const std::optional<stored_node>& origin) const {
    const stored_node& first = nodes_.front();
    return !origin || (asked_.node && first.network == origin->network) ? first : *origin;
  }

  json presented(json found, const stored_node& node) const {
    const auto net = network_of(node);
    describe_scripts(found, net);
    quote_amounts(found);
    found["view"] = view_json(node);
    found["view"]["coin"] = net ? coin_of(net->family) : "coins";
    return found;
  }

  json block(const stored_block& subject, const stored_node& node) {
    return presented({{"block", detailed_block(*source_, subject, in_view_of(node))}}, node);
  }

  json account(address_question question, const stored_node& node) {
    question.history_max = asked_.list_max;
    json found = address_answer(*source_, question, in_view_of(node));
    if (found["transaction_count"] == 0) {
      found["uncounted_payments"] =
          uncounted_payments(from_hex(found["locking_bytecode"].get<std::string>()).value(), node);
    }
    return presented({{"address", std::move(found)}}, node);
  }

  /// For a script with no history in the node's view: the payments that are stored all the same,
  /// from a stale block or from another node of the network.
  json uncounted_payments(byte_view script, const stored_node& node) {
    json txids = json::array();
    const auto match = output_match::script(script);
    if (!reader::is_indexed(match)) return txids;
    auto payments = transaction_cursor::paying(*source_, match);
    for (std::size_t seen = 0; seen < asked_.list_max; ++seen) {
      const auto payment = payments.next();
      if (!payment) break;
      const auto origin = origin_of_transaction(*source_, payment->hash, nodes_);
      if (origin && origin->network == node.network) txids.push_back(payment->hash.hex());
    }
    return txids;
  }

  json token_in(const stored_node& node, const hash256& category) {
    if (!node.first_token_height) return {};
    try {
      return token_answer(*source_, category.hex(), in_view_of(node));
    } catch (const not_found&) {
      return {};
    }
  }

  /// Null if the hash is not known to be a category. `viewer` answers if no node has the token.
  json token(const hash256& category, hash_meaning meant, const stored_node& viewer) {
    const auto absent = [&](const stored_node& node, const json& holder) {
      const json found{{"token_category", category.hex()}, {"held_by", holder}};
      return presented({{"absent_token", found}}, node);
    };
    for (const stored_node& node : nodes_) {
      json held = token_in(node, category);
      if (held.is_null()) continue;
      if (viewer_for(node).id != node.id) return absent(nodes_.front(), node.name);
      return presented({{"token", std::move(held)}}, node);
    }
    const bool is_category =
        meant == hash_meaning::token ||
        transaction_cursor::paying(*source_, output_match::token(category)).next();
    return is_category ? absent(viewer, {}) : json();
  }

  /// Null if nothing has it.
  json by_hash(const hash256& hash, hash_meaning meant) {
    if (const auto subject = source_->block(hash)) {
      return block(*subject, viewer_for(origin_of_block(*source_, *subject, nodes_)));
    }
    const auto origin = origin_of_transaction(*source_, hash, nodes_);
    // Networks share their past, so a txid of one may be a category on another.
    if (meant == hash_meaning::any && origin && !origin->first_token_height) {
      meant = hash_meaning::transaction;
    }
    if (meant != hash_meaning::transaction) {
      if (json found = token(hash, meant, viewer_for(origin)); !found.is_null()) return found;
    }
    const bool is_stored = find_transaction(*source_, hash).has_value();
    if (!origin && !is_stored) return {};
    // Only the node that replaced a transaction still has its bytes.
    const stored_node node = is_stored ? viewer_for(origin) : *origin;
    return presented({{"transaction", detailed_transaction(*source_, hash, in_view_of(node))}},
                     node);
  }

  reader* source_;
  context asked_;
  std::vector<stored_node> nodes_;
};

}  // namespace

json search_answer(reader& source, const search_question& question, const context& asked) {
  constexpr std::string_view script_mark = "script:";
  const reader::snapshot current{source};
  const std::string_view text = trim(question.text);
  if (text.empty()) throw bad_question{"give a height, a hash or an address"};
  search find{source, asked};
  const std::string_view whole = without_output_index(text);
  if (const auto hash = read_hash(whole)) {
    return find.hash(*hash, whole == text ? question.meant : hash_meaning::transaction);
  }
  if (read_height(text)) return find.height(text);
  if (text.starts_with(script_mark)) return find.script(text.substr(script_mark.size()));
  refuse_near_misses(text);
  return find.address(text);
}

std::string_view coin_of(chain_family family) {
  return family == chain_family::bch ? "BCH" : family == chain_family::btc ? "BTC" : "LTC";
}

}  // namespace dovetail::query
