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

namespace dovetail::query {
namespace {

/// "TXID:1" names its transaction.
std::string_view without_output_index(std::string_view text) {
  const std::size_t colon = text.find_last_not_of("0123456789");
  return colon != text.npos && text[colon] == ':' ? text.substr(0, colon) : text;
}

std::string_view address_in_uri(std::string_view text) {
  for (const std::string_view scheme : {"bitcoin:", "litecoin:"}) {
    if (to_lower(text.substr(0, scheme.size())) == scheme) text.remove_prefix(scheme.size());
  }
  return text.substr(0, text.find('?'));
}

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

  json address(std::string_view text) {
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

  json hash(const hash256& hash, bool wants_token) {
    if (json found = by_hash(hash, wants_token); !found.is_null()) return found;
    // As it stands in raw transactions and blocks.
    if (json found = by_hash(hash256::from_display(hash.data), wants_token); !found.is_null()) {
      found["reversed"] = true;
      return found;
    }
    throw not_found{fmt::format("no stored block, transaction or token has the hash {}{}",
                                hash.hex(), shortfall_text(followed_nodes(*source_)))};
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

  /// A node that the user chose answers for its own network, even if its answer is "not here".
  const stored_node& viewer_for(const std::optional<stored_node>& origin) const {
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
    return presented({{"address", address_answer(*source_, question, in_view_of(node))}}, node);
  }

  json token(const hash256& category, const stored_node& node) {
    if (!node.first_token_height) return {};
    try {
      return token_answer(*source_, category.hex(), in_view_of(node));
    } catch (const not_found&) {
      return {};
    }
  }

  /// Null if nothing has it.
  json by_hash(const hash256& hash, bool wants_token) {
    if (const auto subject = source_->block(hash)) {
      const auto origin = origin_of_block(*source_, *subject, nodes_);
      return block(*subject, viewer_for(origin));
    }
    const auto origin = origin_of_transaction(*source_, hash, nodes_);
    const bool is_stored = find_transaction(*source_, hash).has_value();
    if (origin || is_stored) {
      // Only the node that replaced a transaction still has its bytes.
      const stored_node& node = is_stored ? viewer_for(origin) : *origin;
      json found{{"transaction", detailed_transaction(*source_, hash, in_view_of(node))}};
      if (json held = wants_token ? token(hash, node) : json(); !held.is_null()) {
        found["token"] = std::move(held);
      }
      return presented(std::move(found), node);
    }
    if (!wants_token) return {};
    for (const stored_node& node : nodes_) {
      if (json held = token(hash, node); !held.is_null()) {
        return presented({{"token", std::move(held)}}, node);
      }
    }
    return {};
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
  if (const auto hash = read_hash(without_output_index(text))) {
    return find.hash(*hash, question.wants_token);
  }
  if (read_height(text)) return find.height(text);
  if (text.starts_with(script_mark)) return find.script(text.substr(script_mark.size()));
  refuse_near_misses(text);
  return find.address(address_in_uri(text));
}

std::string_view coin_of(chain_family family) {
  return family == chain_family::bch ? "BCH" : family == chain_family::btc ? "BTC" : "LTC";
}

}  // namespace dovetail::query
