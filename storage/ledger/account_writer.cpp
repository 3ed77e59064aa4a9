#include "storage/ledger/account_writer.hpp"

#include "storage/core/checksum.hpp"
#include "storage/ledger/packing.hpp"

namespace dovetail::ledger {
namespace {

/// Four fill a database page.
constexpr std::size_t chunk_bytes = 4068;
constexpr std::size_t chunks_kept_back = 1024;

}  // namespace

account_writer::account_writer(storage::database& connection, const segment& of)
    : segment_{of}, directory_{connection, of}, chunks_used_{directory_.chunks_used()} {}

template <class Item>
void account_writer::add_to(list<Item>& target, const Item& item) {
  if (!target.chunks.empty()) {
    bytes& open = target.chunks.back().second;
    const std::size_t size = open.size();
    pack(open, item, std::exchange(target.previous, item));
    if (open.size() <= chunk_bytes) return;
    open.resize(size);
  }
  if (target.chunks.size() == chunks_kept_back) release(target);
  pack(target.chunks.emplace_back(item.at, bytes{}).second, item, Item{});
  target.previous = item;
}

template <class Item>
void account_writer::release(list<Item>& source) {
  for (auto& [first, data] : std::exchange(source.chunks, {})) {
    const std::uint32_t number = chunks_used_++;
    pack_number(source.chunk_list, number - std::exchange(source.listed_number, number));
    pack(source.chunk_list, first, std::exchange(source.listed_place, first));
    source.fingerprint = storage::checksum(data, source.fingerprint);
    storage::seal(data, segment_.seal_of(segment_.row_id(number)));
    rows_.chunks.push_back({segment_.row_id(number), std::move(data)});
  }
}

template <class Item>
void account_writer::end_list(list<Item>& source) {
  release(source);
  byte_writer{payload_}.sized_bytes(source.chunk_list);
  fingerprint_ += source.fingerprint;
  source = {};
}

void account_writer::add(const account_entry& item) { add_to(entries_, item); }
void account_writer::add(const coin& item) { add_to(coins_, item); }
void account_writer::add(const spent_coin& item) { add_to(spends_, item); }

void account_writer::end_account(const subject& owner, const totals& sums) {
  const std::size_t start = payload_.size();
  for (const std::uint64_t word : owner.words) byte_writer{payload_}.u64(word);
  pack(payload_, sums);
  if (segment_.counts_outputs) pack_number(payload_, static_cast<std::uint64_t>(sums.outputs));
  const std::size_t size = payload_.size() - start;
  end_list(entries_);
  end_list(coins_);
  end_list(spends_);
  rows_.fingerprint +=
      storage::checksum(byte_view{payload_}.subspan(start, size), std::exchange(fingerprint_, 0));
}

void account_writer::end_key(key listed, int outputs) {
  if (outputs == 0 && payload_.empty()) return;
  directory_.add({listed, outputs, payload_}, chunks_used_, rows_);
  rows_.fingerprint += storage::checksum_of_numbers(
      {static_cast<std::int64_t>(listed), std::min(outputs, busy_outputs)});
  payload_.clear();
}

change account_writer::take_rows() {
  if (!rows_.chunks.empty() && !rows_.written) rows_.written = segment_;
  return std::exchange(rows_, {});
}

}  // namespace dovetail::ledger
