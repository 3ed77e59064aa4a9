// The part of `reader` that turns questions into index keys.

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "storage/read/account/payer_filter.hpp"
#include "storage/read/reader/reader_state.hpp"

namespace dovetail::query {
namespace {

using storage::index_entry;
using storage::key_kind;
using storage::key_range;

/// Runs a look-up, wording the index's refusal of one that is too large.
template <class LookUp>
auto within_limit(std::size_t limit, const LookUp& look_up) {
  try {
    return look_up();
  } catch (const std::length_error&) {
    throw bad_question{
        fmt::format("more than {} index entries match: ask for something narrower", limit)};
  }
}

template <class Snapshot, class Keys, class... Within>
std::vector<transaction_id> candidates(Snapshot& now, const Keys& keys, const Within&... within) {
  auto ids = within_limit(now.candidates_allowed, [&] { return now.index.mined(keys, within...); });
  for (const auto id : now.index.unmined(keys)) ids.push_back(first_mempool_id + id);
  return ids;
}

/// The longest start that all locking bytecode in the range shares.
byte_view shared_start(const bytes& low, const bytes& high) {
  auto length = static_cast<std::size_t>(std::ranges::mismatch(low, high).in1 - low.begin());
  if (length < low.size() && high.size() == length + 1 && high[length] == low[length] + 1) {
    for (++length; length < low.size() && low[length] == 0xff;) ++length;
  }
  return byte_view{low}.first(length);
}

std::optional<storage::prefix_search> plan_range(const output_match& match) {
  // The index files a script under what follows its token prefix, even a false one.
  if (may_have_token(match.low)) return {};
  const auto end_of_ones = std::ranges::find_if(match.low, [](auto byte) { return byte != 0xff; });
  auto search = storage::plan_prefix_search(match.high ? shared_start(match.low, *match.high)
                                                       : byte_view{match.low.begin(), end_of_ones});
  if (!search) return {};
  if (const auto from = storage::plan_prefix_search(match.low)) search->low = from->low;
  if (const auto to = match.high ? storage::plan_prefix_search(*match.high) : std::nullopt) {
    search->high = std::min(search->high, to->high);
  }
  return search;
}

bool matches_nothing(const output_match& match) {
  return match.high && as_text(*match.high) <= as_text(match.low);
}

/// Marks every id below `count` that shares its txid key with another.
std::vector<bool> find_repeats(storage::index_reader& index, std::int64_t count) {
  constexpr std::uint64_t entries_per_slice = 1 << 15;
  const std::uint64_t slices = std::bit_ceil(count / entries_per_slice + 2);
  const std::uint64_t width = ~std::uint64_t{0} / slices + 1;
  std::vector<bool> repeats(count);
  std::vector<index_entry> entries;
  for (std::uint64_t slice = 0; slice < slices; ++slice) {
    entries.clear();
    index.find({key_kind::txid, slice * width, slice * width + (width - 1)}, entries);
    std::ranges::sort(entries, {}, &index_entry::key);
    for (std::size_t at = 1; at < entries.size(); ++at) {
      if (entries[at].key != entries[at - 1].key) continue;
      repeats.at(entries[at].number) = true;
      repeats.at(entries[at - 1].number) = true;
    }
  }
  return repeats;
}

}  // namespace

std::vector<transaction_id> reader::with_txid(const hash256& txid) {
  looked_at().add(key_of_hash(txid));
  auto ids = state_->now().index.mined(storage::txid_keys(txid));
  if (const auto id = state_->mempool_id(txid)) ids.push_back(*id);
  return ids;
}

std::vector<transaction_id> reader::spending(const hash256& txid,
                                             std::optional<std::uint32_t> index) {
  looked_at().add(key_of_hash(txid));
  return candidates(state_->now(), index ? storage::spend_keys(outpoint{txid, *index})
                                         : storage::spend_keys(txid));
}

std::vector<reader::spend_candidate> reader::spending(std::span<const outpoint> points,
                                                      transaction_ranges within) {
  std::vector<std::pair<std::uint64_t, std::size_t>> keys;
  keys.reserve(points.size());
  for (const auto& point : points) {
    looked_at().add(key_of_hash(point.hash));
    keys.emplace_back(storage::spend_keys(point).low, keys.size());
  }
  std::ranges::sort(keys);

  auto& index = state_->now().index;
  std::vector<spend_candidate> found;
  std::vector<index_entry> entries;
  for (const auto& [key, point] : keys) {
    const key_range only{key_kind::spend, key, key};
    entries.clear();
    index.find(only, entries, within);
    for (const auto& entry : entries) found.push_back({entry.number, point});
    if (!state_->has_mempool()) continue;
    for (const auto id : index.unmined(only)) found.push_back({first_mempool_id + id, point});
  }
  std::ranges::sort(found);
  return found;
}

bool reader::is_indexed(const output_match& match) {
  return matches_nothing(match) || match.category || match.exact_script() || plan_range(match);
}

std::optional<std::vector<transaction_id>> reader::paying(const output_match& match) {
  auto& now = state_->now();
  if (matches_nothing(match)) return std::vector<transaction_id>{};
  if (match.category) now.looked_at.add(key_of_hash(*match.category));
  if (match.category && match.commitment) {
    return candidates(now, storage::token_keys(*match.category, *match.commitment));
  }
  if (const auto script = match.exact_script()) {
    now.looked_at.add(key_of_script(*script));
    auto ids = candidates(now, storage::script_keys(*script));
    if (!may_have_token(*script)) return ids;
    std::vector<transaction_id> with_false_tokens;
    std::ranges::set_union(ids, candidates(now, storage::script_keys(locking_bytecode_of(*script))),
                           std::back_inserter(with_false_tokens));
    return with_false_tokens;
  }
  if (match.category) return candidates(now, storage::token_keys(*match.category));
  now.looked_at.add_transactions();
  if (const auto search = plan_range(match)) return candidates(now, *search);
  return {};
}

std::vector<transaction_id> reader::paying(ledger::subject_kind kind, const hash256& hash,
                                           transaction_ranges within) {
  auto& now = state_->now();
  now.looked_at.add(key_of_hash(hash));
  const key_range keys = kind == ledger::subject_kind::script ? storage::script_hash_keys(hash)
                                                              : storage::token_keys(hash);
  return candidates(now, keys, within);
}

std::optional<bytes> reader::divide(const output_match& match, std::size_t entries_max) {
  const auto search =
      matches_nothing(match) || match.exact_script() ? std::nullopt : plan_range(match);
  if (!search) return {};
  const storage::wide_key mask = storage::prefix_key_mask(storage::stored_key_bits(connection()));
  const storage::wide_key low = search->low & mask;
  const storage::wide_key middle = (low + ((search->high & mask) - low) / 2) & mask;
  if (middle == low) return {};

  auto& now = state_->now();
  bool has_few = true;
  now.index.limit(entries_max);
  try {
    now.index.mined(*search);
  } catch (const std::length_error&) {
    has_few = false;
  }
  now.index.limit(now.candidates_allowed);
  if (has_few) return {};
  auto script = std::bit_cast<std::array<std::uint8_t, sizeof middle>>(middle);
  std::ranges::reverse(script);
  return to_bytes(script);
}

payer_filter reader::payers(byte_view locking_bytecode) {
  auto& index = state_->now().index;
  const key_range keys = storage::script_keys(locking_bytecode);
  std::vector<index_entry> entries;
  within_limit(state_->now().candidates_allowed, [&] { index.find(keys, entries); });
  const std::uint64_t tag_mask = index.mask(key_kind::script) & storage::key_detail_mask;
  const auto mined = static_cast<std::ptrdiff_t>(entries.size());
  for (const auto id : index.unmined(keys)) {
    if (const auto copy = load(first_mempool_id + id)) {
      entries.push_back({storage::txid_tag(copy->hash) & tag_mask, copy->id});
    }
  }
  std::sort(entries.begin() + mined, entries.end());
  return {std::move(entries), tag_mask};
}

void reader::offer_with_txid(const hash256& txid, transaction_id near, const acceptor& accept) {
  looked_at().add(key_of_hash(txid));
  if (state_->now().index.first_mined(storage::txid_keys(txid), near, accept)) return;
  if (const auto id = state_->mempool_id(txid)) accept(*id);
}

void reader::offer_spending(const outpoint& point, transaction_id near, const acceptor& accept) {
  auto& index = state_->now().index;
  looked_at().add(key_of_hash(point.hash));
  const key_range keys = storage::spend_keys(point);
  if (index.first_mined(keys, near, accept)) return;
  for (const auto id : index.unmined(keys)) {
    if (accept(first_mempool_id + id)) return;
  }
}

bool reader::may_repeat(transaction_id id) {
  if (id >= first_mempool_id) return true;
  auto& now = state_->now();
  if (now.repeats.empty()) {
    if (!now.mined_ids) now.mined_ids = storage::read_store_row(connection()).next_transaction;
    // Each "maybe" sends the caller to probe every run, which costs as much as this many entries
    // of the pass.
    constexpr std::int64_t entries_per_probe = 1000;
    if (now.repeat_questions++ <= *now.mined_ids / entries_per_probe) return true;
    now.repeats = find_repeats(now.index, *now.mined_ids);
  }
  return now.repeats.at(id);
}

}  // namespace dovetail::query
