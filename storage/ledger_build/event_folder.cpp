#include "storage/ledger_build/event_folder.hpp"

namespace dovetail::ledger {

bool event_folder::fold_some(storage::database& connection, const stack& below,
                             std::int64_t records) {
  key_census census{connection, below, keys_};
  for (; records > 0; --records) {
    const event_record* event = events_.peek();
    const auto event_key =
        event != nullptr ? std::optional{space_.key_of(event->tag)} : std::nullopt;
    const bool is_new = key_ && key_->listed >= writer_.resumes_at();
    if (key_ && event_key == key_->listed) {
      if (is_new && key_->outputs.is_busy()) add(*event);
      events_.pop();
      continue;
    }
    end_account();
    if (is_new) writer_.end_key(key_->listed, key_->outputs.to_list());
    key_.reset();
    auto next = census.next();
    if (!next || (event_key && event_key < next)) next = event_key;
    if (!next) return false;
    // Whether a key is busy matters only to its events.
    key_ = open_key{*next, next == event_key ? census.take_with_below(*next) : census.take(*next)};
  }
  return true;
}

void event_folder::add(const event_record& event) {
  if (tag_ != event.tag) end_account();
  tag_ = event.tag;
  if (event.owner != subject{} && event.owner != owner_) {
    if (owner_ != subject{}) throw scratch_lost{"two subjects have one tag"};
    owner_ = event.owner;
  }
  if ((event.effects & (effect::receives | effect::sends)) != 0) {
    if (entry_ && !entry_->at.same_transaction(event.at)) end_entry();
    if (!entry_) entry_ = account_entry{{event.at.height, event.at.transaction}, event.txid};
    const bool receives = (event.effects & effect::receives) != 0;
    (receives ? entry_->received : entry_->sent) += event.value;
    if (receives) ++sums_.outputs;
  }
  if ((event.effects & effect::keeps_coin) != 0) {
    writer_.add(coin{event.at, event.txid, event.value, event.is_spendable, event.detail});
    if (event.is_spendable) sums_.count_coin(1, event.value, event.has_token);
  }
  if ((event.effects & effect::loses_coin) != 0) {
    writer_.add(spent_coin{event.at});
    if (event.is_spendable) sums_.count_coin(-1, event.value, event.has_token);
  }
}

void event_folder::end_entry() {
  if (!entry_) return;
  writer_.add(*entry_);
  ++sums_.entries;
  sums_.received += entry_->received;
  entry_.reset();
}

void event_folder::end_account() {
  if (!std::exchange(tag_, std::nullopt)) return;
  end_entry();
  writer_.end_account(std::exchange(owner_, {}), std::exchange(sums_, {}));
}

}  // namespace dovetail::ledger
