#include "storage/payments/search_plan.hpp"

#include "storage/core/store_row.hpp"
#include "storage/index/index_reader.hpp"
#include "storage/index/run_table.hpp"

namespace dovetail::payments {
namespace {

// Costs are in transactions that are read in order from a block.
constexpr std::int64_t index_page_cost = 20;
constexpr std::int64_t transactions_per_index_page = 150;
constexpr std::int64_t probes_per_cost = 8;
constexpr std::int64_t entries_per_cost = 2;
/// With spends, a transaction's sources are looked up if blocks are read, and its spenders if not.
constexpr std::int64_t spending_cost = 40;

}  // namespace

search_plan::search_plan(step& now, height_range heights) : first_height_{heights.first} {
  end_at(now, heights.last);
  measure_blocks(now);
  if (now.spends) reading_cost_ *= spending_cost;
  if (index_cost(now) < reading_cost_) method_ = method::asking_index;
}

void search_plan::end_at(step& now, block_height height) {
  last_ = {height, now.headers.hash_at(height).value()};
}

void search_plan::measure_blocks(step& now) {
  const std::int64_t blocks = std::int64_t{last_.height} - first_height_ + 1;
  reading_cost_ = blocks * now.limits.block_cost;
  if (blocks > now.limits.measured_blocks) {
    const std::int64_t stored = storage::read_store_row(now.source().connection()).next_transaction;
    reading_cost_ += stored / now.chain().saved.count() * blocks;
    return;
  }
  numbers_ = {query::first_mempool_id, 0};
  for (block_height height = first_height_; height <= last_.height; ++height) {
    const auto block =
        now.source().nearest_block(now.chain().node, height, query::direction::forwards).value();
    reading_cost_ += block.transaction_count;
    numbers_ = {std::min(numbers_.first, block.first_transaction),
                std::max(numbers_.last, block.last_transaction())};
  }
}

// The scripts are looked up in order, so no page of a run is read twice.
std::int64_t search_plan::index_cost(step& now) const {
  const std::int64_t scripts = std::ssize(now.watched.index_hashes());
  std::int64_t cost = 0;
  for (const storage::run_row& run : storage::read_runs(now.source().connection())) {
    if (!now.spends && (run.last < numbers_.first || run.first > numbers_.last)) continue;
    const std::int64_t pages = (run.last - run.first) / transactions_per_index_page + 1;
    cost += std::min(scripts, pages) * index_page_cost + scripts / probes_per_cost;
  }
  return cost;
}

bool search_plan::prepare(step& now) {
  if (method_ != method::asking_index) return true;
  storage::index_reader index{now.source().connection()};
  if (!now.spends) index.narrow_to(std::array{numbers_});
  std::vector<query::transaction_id> found;
  const std::size_t scripts = now.watched.index_hashes().size();
  const auto is_finished = [&] { return script_ == scripts && payers_.empty(); };
  // How many entries the scripts have shows only as the index is asked. If they turn out to be
  // many, reading every block is cheaper after all.
  const auto is_too_dear = [&] { return entries_seen_ / entries_per_cost > reading_cost_; };
  do {
    payers_.empty() ? probe(now, index, found) : find_spenders(now, index, found);
    if (found.size() >= now.limits.entries_per_probe) keep(now, found);
  } while (!is_finished() && !is_too_dear() && !now.is_over());
  keep(now, found);

  if (is_too_dear()) {
    payers_ = std::vector<query::transaction_id>{};
    candidates_ = std::vector<candidate>{};
    method_ = method::by_blocks;
  } else if (is_finished()) {
    sort_candidates();
    method_ = method::by_candidates;
  }
  return method_ != method::asking_index;
}

void search_plan::probe(step& now, storage::index_reader& index,
                        std::vector<query::transaction_id>& found) {
  storage::key_range keys = storage::script_hash_keys(now.watched.index_hashes()[script_]);
  keys.low += first_key_;
  keys.high = keys.low + (key_count_ - 1);
  const bool can_split = key_count_ > 1 && index.mask(keys.kind) == ~std::uint64_t{0};
  index.limit(can_split ? now.limits.entries_per_probe : query::reader::candidates_max);
  try {
    const auto numbers = index.mined(keys);
    entries_seen_ += std::ssize(numbers) * (now.spends ? spending_cost * entries_per_cost : 1);
    if (now.spends) payers_ = numbers;
    std::ranges::copy_if(numbers, std::back_inserter(found), [&](query::transaction_id number) {
      return numbers_.first <= number && number <= numbers_.last;
    });
  } catch (const std::length_error&) {
    if (!can_split) throw;
    key_count_ /= 2;
    return;
  }
  first_key_ += key_count_;
  if (first_key_ < keys_per_script) return;
  ++script_;
  first_key_ = 0;
  key_count_ = keys_per_script;
}

void search_plan::find_spenders(step& now, storage::index_reader& index,
                                std::vector<query::transaction_id>& found) {
  const auto payer = now.source().load(payers_.back());
  payers_.pop_back();
  if (!payer) return;
  index.limit(query::reader::candidates_max);
  const auto& outputs = payer->view.outputs();
  const auto is_watched = [&](const output_view& each) { return now.watched.is_paid_by(each); };
  const auto first = std::ranges::find_if(outputs, is_watched);
  if (first == outputs.end()) return;
  // One look-up serves for all its outputs, so a wide transaction is not searched once for each.
  const outpoint only{payer->hash, static_cast<std::uint32_t>(first - outputs.begin())};
  const bool has_more = std::any_of(first + 1, outputs.end(), is_watched);
  const auto spenders =
      index.mined(has_more ? storage::spend_keys(payer->hash) : storage::spend_keys(only));
  found.insert(found.end(), spenders.begin(), spenders.end());
}

void search_plan::keep(step& now, std::vector<query::transaction_id>& found) {
  std::ranges::sort(found);
  for (const query::transaction_id number : found) {
    const auto block = now.view.accepted_place(number);
    if (!block || block->height < first_height_ || block->height > last_.height) continue;
    candidates_.emplace_back(block->height, number - block->first_transaction);
  }
  found.clear();
  if (candidates_.size() <= now.limits.candidates || last_.height == first_height_) return;
  // The higher blocks are left to a later plan.
  sort_candidates();
  end_at(now, std::max(candidates_[candidates_.size() / 2].first - 1, first_height_));
  std::erase_if(candidates_, [&](const candidate& each) { return each.first > last_.height; });
}

void search_plan::sort_candidates() {
  std::ranges::sort(candidates_);
  candidates_.erase(std::unique(candidates_.begin(), candidates_.end()), candidates_.end());
}

std::optional<search_plan::stretch> search_plan::next(block_height height,
                                                      std::uint32_t transaction) const {
  if (height > last_.height) return {};
  if (method_ == method::by_blocks) return stretch{height, transaction, place::past_all};
  const auto found = std::ranges::lower_bound(candidates_, candidate{height, transaction});
  if (found == candidates_.end()) return {};
  return stretch{found->first, found->second, found->second};
}

}  // namespace dovetail::payments
