#include "storage/read/reader/shared_view.hpp"

#include <algorithm>
#include <numeric>

#include "messages/chain/script.hpp"
#include "storage/read/reader/work.hpp"

namespace dovetail::query {
namespace {

using indexes = shared_view::indexes;

/// Fills `order`, unless that has been done, with the numbers under `count` sorted by `key`.
template <class Key>
const indexes& sorted_once(indexes& order, std::size_t count, const Key& key) {
  if (order.size() == count) return order;
  order = numbers_under(count);
  std::ranges::sort(order, {}, key);
  return order;
}

/// The part of `order` whose keys are neither under `low` nor `is_past` the end.
template <class Key, class Low, class IsPast>
std::span<const std::uint32_t> stretch_of(const indexes& order, const Key& key, const Low& low,
                                          const IsPast& is_past) {
  const auto first = std::ranges::lower_bound(order, low, {}, key);
  return {first, std::ranges::find_if(first, order.end(), is_past, key)};
}

template <class Candidates, class IsWanted>
indexes wanted_among(const Candidates& candidates, const IsWanted& is_wanted) {
  work_done() += std::ssize(candidates);
  indexes found;
  std::ranges::copy_if(candidates, std::back_inserter(found), is_wanted);
  std::ranges::sort(found);
  return found;
}

}  // namespace

indexes numbers_under(std::size_t count) {
  indexes all(count);
  std::iota(all.begin(), all.end(), 0U);
  return all;
}

shared_view::shared_view(byte_view raw, const std::function<void(transaction_view&)>& adjust)
    : parsed_{std::make_shared<parsed>()} {
  parsed_->raw = to_bytes(raw);
  parsed_->view.parse(parsed_->raw);
  adjust(parsed_->view);
  work_done() += std::ssize(inputs()) + std::ssize(outputs());
  for (const output_view& output : outputs()) {
    parsed_->output_total += output.value;
    parsed_->has_token_prefix |= may_have_token(output.script);
    parsed_->has_pegin_script |=
        script_type_on(chain_family::ltc, output.script) == script_type::mweb_pegin;
  }
}

std::size_t shared_view::footprint() const {
  constexpr std::size_t index_bytes = sizeof(std::uint32_t);
  return sizeof(parsed) + raw().size() + inputs().size() * (sizeof(input_view) + index_bytes) +
         outputs().size() *
             (sizeof(output_view) + 2 * index_bytes + sizeof parsed_->by_script_hash[0]);
}

// Most transactions are searched once or twice, and sorting costs as much as many passes.
bool shared_view::is_worth_sorting() const {
  constexpr int passes_max = 8;
  if (!is_wide()) return false;
  parsed_->searches = std::min(parsed_->searches, passes_max) + 1;
  return parsed_->searches > passes_max;
}

const indexes& shared_view::inputs_by_outpoint() const {
  return sorted_once(parsed_->by_outpoint, inputs().size(),
                     [&](std::uint32_t at) -> const outpoint& { return inputs()[at].previous; });
}

indexes shared_view::inputs_spending(const hash256& txid,
                                     std::optional<std::uint32_t> index) const {
  const auto spent = [&](std::uint32_t at) -> const outpoint& { return inputs()[at].previous; };
  const auto is_other = [&](const outpoint& point) {
    return point.hash != txid || point.index != index.value_or(point.index);
  };
  const auto is_wanted = [&](std::uint32_t at) { return !is_other(spent(at)); };
  if (!is_worth_sorting()) return wanted_among(numbers_under(inputs().size()), is_wanted);
  return wanted_among(
      stretch_of(inputs_by_outpoint(), spent, outpoint{txid, index.value_or(0)}, is_other),
      is_wanted);
}

std::optional<std::uint32_t> shared_view::input_spending(const outpoint& point) const {
  const indexes found = inputs_spending(point.hash, point.index);
  return found.empty() ? std::nullopt : std::optional{found.front()};
}

/// All that match, and some that only the rest of `match` rules out.
std::span<const std::uint32_t> shared_view::outputs_near(const output_match& match) const {
  if (!match.category || (match.exact_script() && !match.commitment)) {
    const auto script = [&](std::uint32_t at) {
      return as_text(split_output(outputs()[at]).locking_bytecode);
    };
    return stretch_of(
        sorted_once(parsed_->by_script, outputs().size(), script), script, as_text(match.low),
        [&](std::string_view other) { return match.high && other >= as_text(*match.high); });
  }
  using token_key = std::pair<std::optional<hash256>, std::string_view>;
  const auto token = [&](std::uint32_t at) {
    const auto found = split_output(outputs()[at]).token;
    return found ? token_key{found->category, as_text(found->commitment)} : token_key{};
  };
  const token_key low{match.category, match.commitment ? as_text(*match.commitment) : ""};
  return stretch_of(sorted_once(parsed_->by_token, outputs().size(), token), token, low,
                    [&](const token_key& other) {
                      return match.commitment ? other != low : other.first != low.first;
                    });
}

indexes shared_view::outputs_matching(const output_match& match) const {
  if (match.low.empty() && !match.high && !match.category) return numbers_under(outputs().size());
  const auto is_wanted = [&](std::uint32_t at) { return match.matches(outputs()[at]); };
  return is_worth_sorting() ? wanted_among(outputs_near(match), is_wanted)
                            : wanted_among(numbers_under(outputs().size()), is_wanted);
}

indexes shared_view::outputs_paying(const hash256& script_hash) const {
  const auto hash_at = [&](std::uint32_t at) {
    return sha256(split_output(outputs()[at]).locking_bytecode);
  };
  const auto is_wanted = [&](std::uint32_t at) { return hash_at(at) == script_hash; };
  if (!is_wide()) return wanted_among(numbers_under(outputs().size()), is_wanted);
  // Hashing costs more than sorting, so even the first search sorts.
  auto& order = parsed_->by_script_hash;
  if (order.empty()) {
    work_done() += std::ssize(outputs());
    order.reserve(outputs().size());
    for (std::uint32_t at = 0; at < outputs().size(); ++at)
      order.emplace_back(hash_at(at).prefix(), at);
    std::ranges::sort(order);
  }
  indexes near;
  for (const auto& [start, at] : std::ranges::equal_range(
           order, script_hash.prefix(), {}, [](const auto& each) { return each.first; })) {
    near.push_back(at);
  }
  return wanted_among(near, is_wanted);
}

}  // namespace dovetail::query
