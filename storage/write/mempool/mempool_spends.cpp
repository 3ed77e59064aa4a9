#include "storage/write/mempool/mempool_spends.hpp"

#include <algorithm>
#include <bit>
#include <set>

#include "storage/index/index_reader.hpp"
#include "storage/index/mempool_rows.hpp"

namespace dovetail::storage {
namespace {

constexpr std::size_t filter_words_min = 1024;
constexpr std::size_t inputs_per_batch = 128;

}  // namespace

mempool_spends::mempool_spends(database& connection, mempool_key_writer& keys,
                               mempool_arrivals& arrivals)
    : connection_{connection},
      key_bits_{stored_key_bits(connection)},
      key_mask_{key_mask(key_kind::spend, key_bits_)},
      keys_{keys},
      arrivals_{arrivals},
      inputs_{[this](std::int64_t id) {
        loaded_ = folded_transaction(connection_, id);
        return parse_stored(connection_, loaded_);
      }} {}

const spend_filter& mempool_spends::filter() {
  if (!filter_.is_full()) return filter_;
  std::vector<std::uint64_t> spends = keys_.spends();
  arrivals_.for_each_spend([&](std::uint64_t key) { spends.push_back(key); });
  // At most half full, so that as many keys again come before the next time.
  filter_ = spend_filter{
      std::bit_ceil(std::max(2 * spends.size() / spend_filter::spends_per_word, filter_words_min))};
  for (const std::uint64_t key : spends) filter_.add(key);
  return filter_;
}

void mempool_spends::add(const transaction_view& tx) {
  if (filter_.is_full()) return;
  for (const input_view& input : tx.inputs()) filter_.add(key_of(input.previous));
}

bool mempool_spends::may_contest(const transaction_view& tx) {
  const spend_filter& known = filter();
  return std::ranges::any_of(
      tx.inputs(), [&](const input_view& input) { return known.may_have(key_of(input.previous)); });
}

// A large filter is not in the processor's cache. So its words are fetched during the parsing.
std::vector<std::size_t> mempool_spends::contesting(const prepared_block& block) {
  const spend_filter& known = filter();
  std::vector<std::size_t> found;
  std::vector<std::pair<std::uint64_t, std::size_t>> batch;
  transaction_view tx;
  for (std::size_t next = 1; next < block.transaction_count(); batch.clear()) {
    for (; next < block.transaction_count() && batch.size() < inputs_per_batch; ++next) {
      tx.parse(block.transaction(next));
      for (const input_view& input : tx.inputs()) {
        batch.emplace_back(key_of(input.previous), next);
        known.expect(batch.back().first);
      }
    }
    for (const auto& [key, index] : batch) {
      if (known.may_have(key) && (found.empty() || found.back() != index)) found.push_back(index);
    }
  }
  return found;
}

std::vector<std::int64_t> mempool_spends::candidates(const key_range& keys) {
  const key_range kept = shortened(keys, key_bits_);
  std::vector<std::int64_t> ids = folded_candidates(connection_, kept);
  arrivals_.find_spends(kept, ids);
  return ids;
}

/// The txid of candidate `id`, if the node holds it and it spends one of those outputs.
std::optional<hash256> mempool_spends::spender(node_id node, std::int64_t id, const outpoint& first,
                                               const outpoint& last) {
  arrivals_.fold();
  auto row = connection_.query(
      "SELECT hash FROM mempool_entry JOIN mempool_transaction ON id = transaction_id"
      " WHERE node_internal_id = ? AND transaction_id = ?",
      node, id);
  if (!row.step() || !inputs_.spends(id, first, last)) return std::nullopt;
  return row.hash(0);
}

std::vector<hash256> mempool_spends::rivals(node_id node, const transaction_view& tx,
                                            std::optional<std::int64_t> own_id) {
  std::vector<hash256> found;
  std::set<std::int64_t> found_ids;
  for (const input_view& input : tx.inputs()) {
    if (!filter().may_have(key_of(input.previous))) continue;
    for (const std::int64_t id : candidates(spend_keys(input.previous))) {
      if (id == own_id || found_ids.contains(id)) continue;
      if (const auto txid = spender(node, id, input.previous, input.previous)) {
        found.push_back(*txid);
        found_ids.insert(id);
      }
    }
  }
  return found;
}

std::optional<hash256> mempool_spends::spender(node_id node, const outpoint& point) {
  for (const std::int64_t id : candidates(spend_keys(point))) {
    if (const auto txid = spender(node, id, point, point)) return txid;
  }
  return {};
}

std::vector<hash256> mempool_spends::children(node_id node, const hash256& txid) {
  std::vector<hash256> found;
  for (const std::int64_t id : candidates(spend_keys(txid))) {
    if (const auto child = spender(node, id, {txid, 0}, {txid, UINT32_MAX}))
      found.push_back(*child);
  }
  return found;
}

}  // namespace dovetail::storage
