#include "storage/read/reader/transaction_cursor.hpp"

#include <algorithm>

#include "storage/read/lookups.hpp"

namespace dovetail::query {

transaction_cursor::transaction_cursor(reader& source,
                                       std::optional<std::vector<transaction_id>> candidates,
                                       confirmation confirm, const options& how)
    : source_{&source},
      candidates_{std::move(candidates)},
      confirm_{std::move(confirm)},
      how_{how} {
  if (!candidates_) return;
  const auto outside = std::erase_if(
      *candidates_, [&](transaction_id id) { return id < how.ids.first || id > how.ids.last; });
  if (how.way == direction::backwards) return;
  std::ranges::reverse(*candidates_);
  if (outside == 0) seen_.emplace();
}

transaction_cursor transaction_cursor::all(reader& source, const options& how) {
  return {source, std::nullopt, {}, how};
}

transaction_cursor transaction_cursor::with_txid(reader& source, const hash256& txid,
                                                 const options& how) {
  return {source, source.with_txid(txid),
          [txid](const transaction_copy& candidate) { return candidate.hash == txid; }, how};
}

transaction_cursor transaction_cursor::spending(reader& source, const hash256& txid,
                                                std::optional<std::uint32_t> index,
                                                const options& how) {
  const auto confirm = [txid, index](const transaction_copy& candidate) {
    return !candidate.view.inputs_spending(txid, index).empty();
  };
  // What coinbases claim to spend has no index key.
  if (txid == hash256{}) {
    source.looked_at().add_transactions();
    return {source, std::nullopt, confirm, how};
  }
  return {source, source.spending(txid, index), confirm, how};
}

transaction_cursor transaction_cursor::paying(reader& source, const output_match& match,
                                              const options& how) {
  return {source, source.paying(match),
          [match](const transaction_copy& candidate) {
            return !candidate.view.outputs_matching(match).empty();
          },
          how};
}

transaction_cursor transaction_cursor::paying(reader& source, const output_match& match) {
  return paying(source, match, options{});
}

std::size_t transaction_cursor::held_bytes() const {
  constexpr std::size_t bytes_per_seen_txid = 64;
  return (candidates_ ? candidates_->capacity() * sizeof(transaction_id) : 0) +
         (seen_ ? seen_->size() * bytes_per_seen_txid : 0);
}

std::optional<transaction_copy> transaction_cursor::next() {
  while (auto copy = candidates_ ? next_candidate() : next_scanned()) {
    if (how_.every_copy || stands_for_txid(*copy)) return copy;
  }
  return {};
}

std::optional<transaction_copy> transaction_cursor::next_candidate() {
  while (!candidates_->empty()) {
    const transaction_id id = candidates_->back();
    candidates_->pop_back();
    auto copy = how_.view != nullptr ? how_.view->load(id) : source_->load(id);
    if (copy && confirm_(*copy)) return copy;
  }
  return {};
}

std::optional<transaction_copy> transaction_cursor::next_scanned() {
  while (auto copy = source_->first_in(how_.ids, how_.way)) {
    if (how_.way == direction::forwards) {
      how_.ids.first = copy->id + 1;
    } else {
      how_.ids.last = copy->id - 1;
    }
    if (confirm_ && !confirm_(*copy)) continue;
    if (how_.view == nullptr || how_.view->position_of(*copy)) return copy;
  }
  return {};
}

bool transaction_cursor::stands_for_txid(const transaction_copy& copy) {
  // Only a coinbase can be on one chain twice. Blocks are saved out of order, so its earlier copy
  // is told by height and not by id.
  const bool by_height = how_.view != nullptr && copy.view.is_coinbase();
  if (seen_ && !by_height) return seen_->insert(copy.hash).second;
  if (how_.view == nullptr) return is_first_copy(*source_, copy);
  if (!source_->may_repeat(copy.id)) return true;
  const auto earliest = how_.view->find(copy.hash);
  return !earliest || earliest->id == copy.id;
}

}  // namespace dovetail::query
