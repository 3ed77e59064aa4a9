#include "storage/ledger/account.hpp"

#include <algorithm>

#include "storage/core/checksum.hpp"
#include "storage/index/index_reader.hpp"
#include "storage/ledger/packing.hpp"

namespace dovetail::ledger {
namespace {

bool comes_before(const place& one, const place& other, direction way) {
  return way == direction::forwards ? one < other : other < one;
}

}  // namespace

void unpack_parts(const segment& of, byte_view payload, std::vector<account_part>& parts) {
  for (byte_reader in{payload}; !in.empty();) {
    account_part& part = parts.emplace_back(account_part{of});
    for (std::uint64_t& word : part.owner.words) word = in.u64();
    unpack(in, part.sums);
    if (of.counts_outputs) part.sums.outputs = static_cast<std::int64_t>(unpack_number(in));
    for (bytes& list : part.chunk_lists) list = to_bytes(in.sized_bytes());
  }
}

template <class Item>
list_cursor<Item>::list_cursor(storage::database& connection, std::span<const account_part> parts,
                               direction way, std::optional<place> from)
    : connection_{&connection}, way_{way} {
  for (const account_part& part : parts) {
    std::uint32_t number = 0;
    place first;
    for (byte_reader in{part.chunk_lists[list_of<Item>]}; !in.empty();) {
      number += unpack_number<std::uint32_t>(in);
      unpack(in, first);
      const std::int64_t id = part.of.row_id(number);
      chunks_.push_back({id, part.of.seal_of(id), first});
    }
  }
  if (from) {
    const auto above = std::ranges::upper_bound(chunks_, *from, {}, &chunk::first);
    if (way == direction::backwards) {
      chunks_.erase(above, chunks_.end());
    } else if (above != chunks_.begin()) {
      chunks_.erase(chunks_.begin(), above - 1);
    }
  }
  if (way == direction::forwards) std::ranges::reverse(chunks_);
  while (from && peek() != nullptr && comes_before(peek()->at, *from, way)) pop();
}

template <class Item>
void list_cursor<Item>::load_next() {
  const chunk next = chunks_.back();
  chunks_.pop_back();
  auto row = connection_->query("SELECT data FROM ledger_chunk WHERE id = ?", next.id);
  const auto data = row.step() ? storage::unseal(row.blob(0), next.seal) : std::nullopt;
  if (!data) connection_->damaged("a chunk of the ledger is missing or fails its checksum");
  data_.assign(data->data(), data->data() + data->size());
  Item item;
  for (byte_reader in{data_}; !in.empty();) {
    unpack(in, item);
    items_.push_back(item);
  }
  if (way_ == direction::forwards) std::ranges::reverse(items_);
}

template class list_cursor<account_entry>;
template class list_cursor<coin>;
template class list_cursor<spent_coin>;

coin_cursor::coin_cursor(storage::database& connection, std::span<const account_part> parts,
                         direction way)
    : way_{way}, coins_{connection, parts, way} {
  for (const account_part& part : parts) spends_.emplace_back(connection, std::span{&part, 1}, way);
  find_next_spend();
}

void coin_cursor::find_next_spend() {
  next_spend_.reset();
  for (std::size_t each = 0; each < spends_.size(); ++each) {
    const spent_coin* spend = spends_[each].peek();
    if (spend == nullptr) continue;
    if (!next_spend_ || comes_before(spend->at, spends_[*next_spend_].peek()->at, way_))
      next_spend_ = each;
  }
}

const coin* coin_cursor::next(const spend_visitor& spent_below) {
  for (;;) {
    const coin* candidate = coins_.peek();
    const spent_coin* spend = next_spend_ ? spends_[*next_spend_].peek() : nullptr;
    if (spend == nullptr ||
        (candidate != nullptr && comes_before(candidate->at, spend->at, way_))) {
      if (candidate == nullptr) return nullptr;
      last_ = *candidate;
      coins_.pop();
      return &last_;
    }
    if (candidate != nullptr && candidate->at == spend->at) {
      coins_.pop();
    } else if (spent_below) {
      spent_below(*spend);
    }
    spends_[*next_spend_].pop();
    find_next_spend();
  }
}

std::uint64_t key_mask_of(storage::database& connection) {
  return storage::key_mask(storage::key_kind::script, storage::stored_key_bits(connection));
}

account_record read_account(storage::database& connection, const stack& segments,
                            const subject& owner) {
  const key wanted = owner.key_under(key_mask_of(connection));
  account_record found;
  for (const segment& each : segments) {
    directory_reader directory{connection, each};
    const listing* listed = directory.find(wanted);
    if (listed == nullptr) continue;
    found.outputs += listed->outputs;
    unpack_parts(each, listed->payload, found.parts);
  }
  std::erase_if(found.parts, [&](const account_part& part) { return part.owner != owner; });
  for (const account_part& part : found.parts) found.sums += part.sums;
  return found;
}

}  // namespace dovetail::ledger
