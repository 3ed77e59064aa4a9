#include "storage/read/mempool_gauge.hpp"

#include <algorithm>

#include "messages/chain/weight.hpp"
#include "storage/index/mempool_rows.hpp"
#include "storage/read/lookups.hpp"

namespace dovetail::query {
namespace {

transaction_price price_of(reader& source, source_finder& parents, transaction_id id,
                           std::size_t& inputs_read) {
  const auto copy = source.load(id);
  inputs_read += std::max<std::size_t>(copy ? copy->view.inputs().size() : 0, 1);
  if (!copy || copy->view.whole().is_mweb_only()) return {};
  const auto fee = parents.transparent_fee(copy->view, copy->id);
  return {static_cast<std::int32_t>(vbytes_of(copy->view)),
          static_cast<std::int32_t>(copy->raw->size()),
          fee ? std::max<std::int64_t>(*fee, 0) : fee};
}

// The lowest rate would mislead, since a parent may be paid for by its child.
std::int64_t threshold_of(reader& source, const stored_block& block, std::int64_t capacity) {
  constexpr std::int64_t samples = 100;
  constexpr std::size_t sampled_inputs_max = 50;
  const std::int64_t full = capacity / 100 * 95;
  if (block.size_bytes < full) return 0;

  // A transaction is sampled once for each multiple of `stride` that falls within its bytes.
  const std::int64_t stride = std::max<std::int64_t>(capacity / samples, 1);
  std::vector<std::pair<transaction_id, std::int64_t>> sampled;
  std::int64_t vbytes = 0;
  transaction_view each;
  source.scan(block.transactions(), direction::forwards, [&](transaction_id id, byte_view raw) {
    each.parse(raw);
    const std::int64_t before = std::exchange(vbytes, vbytes + vbytes_of(each));
    const std::int64_t times = vbytes / stride - before / stride;
    if (times > 0 && each.inputs().size() <= sampled_inputs_max) sampled.emplace_back(id, times);
    return true;
  });
  if (vbytes < full) return 0;

  source_finder parents{source};
  std::size_t inputs_read = 0;
  std::vector<std::int64_t> rates;
  for (const auto& [id, times] : sampled) {
    const transaction_price price = price_of(source, parents, id, inputs_read);
    if (price.fee)
      rates.insert(rates.end(), static_cast<std::size_t>(times),
                   bin_rate(*price.fee, price.vbytes));
  }
  if (std::ssize(rates) < samples / 5) return 0;
  std::ranges::sort(rates);
  return rates[rates.size() / 10];
}

}  // namespace

// The rows' checksums would take most of the time, and are passed over: the worst that a damaged
// number can do is to leave one transaction out, since each is checked when it is read.
std::vector<unmined_number> unmined_numbers(reader& source, node_id node) {
  const reader::snapshot snapshot{source};
  storage::database& connection = source.connection();
  std::vector<unmined_number> numbers;
  for (auto row = connection.query(
           "SELECT transaction_id FROM mempool_entry WHERE node_internal_id = ? ORDER BY 1", node);
       row.step();) {
    numbers.push_back(row.integer(0));
  }
  const auto folded = std::ssize(numbers);
  storage::for_each_arrival(connection, [&](const storage::arrival_row& arrival) {
    if (arrival.node == node) numbers.push_back(arrival.id);
  });
  std::sort(numbers.begin() + folded, numbers.end());
  std::inplace_merge(numbers.begin(), numbers.begin() + folded, numbers.end());
  return numbers;
}

std::vector<transaction_price> prices_of(reader& source, std::span<const unmined_number> numbers) {
  const reader::snapshot snapshot{source};
  source_finder parents{source};
  std::vector<transaction_price> prices;
  std::size_t inputs_read = 0;
  for (const unmined_number number : numbers) {
    prices.push_back(price_of(source, parents, first_mempool_id + number, inputs_read));
    if (inputs_read >= priced_inputs_max) break;
  }
  return prices;
}

std::vector<block_threshold> recent_thresholds(reader& source, node_id node, std::size_t count,
                                               std::int64_t capacity,
                                               std::span<const block_threshold> known) {
  std::vector<block_threshold> found;
  std::optional<block_height> height;
  while (found.size() < count) {
    const reader::snapshot snapshot{source};
    if (!height) height = source.progress(node).tip.height;
    const auto block =
        *height < 0 ? std::nullopt : source.nearest_block(node, *height, direction::backwards);
    // Blocks from before a gap say nothing about today's fees.
    if (!block || *height - block->height > 1) break;
    const auto earlier = std::ranges::find(known, block->hash, &block_threshold::block);
    found.push_back({block->hash, earlier != known.end() ? earlier->rate
                                                         : threshold_of(source, *block, capacity)});
    height = block->height - 1;
  }
  return found;
}

void mempool_gauge::count(const member& counted, std::int64_t sign) {
  const std::int64_t rate =
      counted.fee == unknown ? unknown : bin_rate(counted.fee, counted.vbytes);
  fee_bin& bin = bins_[rate];
  bin = {rate, bin.vbytes + sign * counted.vbytes, bin.transactions + sign,
         bin.fees + sign * counted.fee, bin.bytes + sign * counted.bytes};
  if (bin.transactions == 0) bins_.erase(rate);
}

void mempool_gauge::take_listing(std::span<const unmined_number> numbers,
                                 std::chrono::seconds now) {
  std::vector<member> present;
  present.reserve(numbers.size());
  auto known = members_.begin();
  for (const unmined_number number : numbers) {
    while (known != members_.end() && known->number < number) count(*known++, -1);
    if (known != members_.end() && known->number == number) {
      present.push_back(*known++);
    } else {
      count(present.emplace_back(member{.number = number, .retry_at = now}), 1);
    }
  }
  while (known != members_.end()) count(*known++, -1);
  members_ = std::move(present);

  waiting_.clear();
  for (std::size_t i = 0; i < members_.size(); ++i) {
    if (members_[i].fee == unknown && members_[i].retry_at <= now) waiting_.push_back(i);
  }
  // Those that have failed before must not keep a new one waiting.
  std::ranges::stable_partition(waiting_, [&](std::size_t i) { return members_[i].vbytes > 0; });
}

std::vector<unmined_number> mempool_gauge::next_to_price() const {
  std::vector<unmined_number> numbers;
  for (auto at = waiting_.rbegin(); at != waiting_.rend() && numbers.size() < priced_inputs_max;)
    numbers.push_back(members_[*at++].number);
  return numbers;
}

void mempool_gauge::take_prices(std::span<const transaction_price> prices,
                                std::chrono::seconds now) {
  for (const transaction_price& price : prices) {
    member& kept = members_[waiting_.back()];
    waiting_.pop_back();
    count(kept, -1);
    kept.vbytes = price.vbytes;
    kept.bytes = price.bytes;
    kept.fee = price.fee.value_or(unknown);
    kept.retry_wait_seconds =
        std::clamp<std::int32_t>(4 * kept.retry_wait_seconds, 1, retry_wait_max.count());
    kept.retry_at = now + std::chrono::seconds{kept.retry_wait_seconds};
    count(kept, 1);
  }
}

mempool_rates mempool_gauge::rates() const {
  mempool_rates all;
  for (const auto& [rate, bin] : bins_) {
    if (rate != unknown) {
      all.bins.push_back(bin);
    } else {
      all.unpriced_transactions = bin.transactions;
      all.unpriced_vbytes = bin.vbytes;
    }
  }
  return all;
}

}  // namespace dovetail::query
