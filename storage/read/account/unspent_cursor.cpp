#include "storage/read/account/unspent_cursor.hpp"

namespace dovetail::query {

unspent_cursor::unspent_cursor(node_view& view, transaction_cursor transactions, output_match match,
                               std::optional<std::uint32_t> only_index)
    : view_{&view},
      transactions_{std::move(transactions)},
      match_{std::move(match)},
      only_index_{only_index} {}

unspent_cursor::unspent_cursor(node_view& view, const output_match& match,
                               std::optional<std::uint32_t> only_index)
    : view_{&view}, match_{match}, only_index_{only_index} {
  if (auto held = account::from_ledger(view, match)) {
    account_ = std::make_unique<account>(std::move(*held));
    account_coins_.emplace(*account_, direction::forwards);
  } else {
    transactions_ = transaction_cursor::paying(view.source(), match, {.view = &view});
  }
}

const coin* unspent_cursor::next() {
  const bool is_whole_account =
      !match_.category || (match_.low.empty() && !match_.high && !match_.commitment);
  while (account_coins_) {
    const coin* found = account_coins_->next();
    if (found == nullptr) return nullptr;
    if (only_index_.value_or(found->point.index) == found->point.index &&
        (is_whole_account || match_.matches(found->output()))) {
      return found;
    }
  }
  while (handed_out_ == batch_.size()) {
    if (!refill()) return nullptr;
  }
  return &batch_[handed_out_++];
}

bool unspent_cursor::refill() {
  batch_.clear();
  handed_out_ = 0;
  std::vector<coin> created;
  std::vector<outpoint> points;
  for (std::size_t size = 0; created.size() < batch_outputs_ && size < batch_bytes_max;) {
    const auto copy = transactions_->next();
    if (!copy) break;
    const position at = view_->coin_position(*copy);
    const auto& outputs = copy->view.outputs();
    for (const std::uint32_t index :
         only_index_ ? std::vector{*only_index_} : copy->view.outputs_matching(match_)) {
      if (index >= outputs.size() || !match_.matches(outputs[index]) || is_overlong(outputs[index]))
        continue;
      points.push_back({copy->hash, index});
      created.push_back(coin::of(points.back(), at, outputs[index]));
      size += outputs[index].script.size();
    }
  }
  batch_outputs_ = batch_outputs_max;
  const auto spenders = view_->spenders_of(points);
  for (std::size_t at = 0; at < created.size(); ++at) {
    if (!spenders[at]) batch_.push_back(std::move(created[at]));
  }
  return !points.empty();
}

}  // namespace dovetail::query
