#include "storage/ledger_build/joining.hpp"

#include <algorithm>

namespace dovetail::ledger {
namespace {

bool by_owner_and_age(const output_record& one, const output_record& other) {
  return std::tuple{one.owner, one.kind, one.at(), one.is_settled} <
         std::tuple{other.owner, other.kind, other.at(), other.is_settled};
}

}  // namespace

bucket_join::bucket_join(workspace& space, int bucket)
    : space_{space},
      bucket_{bucket},
      joined_below_{space.progress.joined_below.at(bucket)},
      outputs_{space.outputs, {bucket, bucket + 1}},
      inputs_{space.inputs, {bucket, bucket + 1}} {}

// `copies` are of one output and one owner, earliest first. A repeated coinbase is in the history
// where it first came, and its coin is where it came last.
void bucket_join::note(std::span<const output_record> copies, const std::optional<place>& spender) {
  const output_record& first = copies.front();
  const output_record& last = copies.back();
  const auto bucket = static_cast<std::uint8_t>(bucket_of_key(space_.key_of(first.owner)));
  const auto add = [&](const place& at, int effects) {
    notes_.push_back(
        {at, static_cast<std::uint8_t>(effects), bucket, last.kind, last.owner, last.value});
  };
  const bool is_kept_in_place = !spender && last.at() == first.at();
  add(first.at(), first.is_settled
                      ? effect::loses_coin
                      : effect::receives | (is_kept_in_place ? effect::keeps_coin : 0));
  if (spender) {
    add(*spender, effect::sends);
  } else if (!is_kept_in_place) {
    add(last.at(), effect::keeps_coin);
  }
}

void bucket_join::join_next_output() {
  const short_outpoint point = outputs_.peek()->head.point;
  std::optional<place> spender;
  for (const input_record* input = inputs_.peek(); input != nullptr && input->point == point;
       input = inputs_.peek()) {
    if (!spender || input->at() < *spender) spender = input->at();
    inputs_.pop();
  }
  copies_.clear();
  for (const output_record* output = outputs_.peek();
       output != nullptr && output->head.point == point; output = outputs_.peek()) {
    copies_.push_back(*output);
    outputs_.pop();
  }
  // It was joined before a restart.
  if (point.leading < space_.progress.joined_below[bucket_]) return;
  std::ranges::sort(copies_, by_owner_and_age);
  for (auto first = copies_.begin(); first != copies_.end();) {
    const auto end = std::find_if(first, copies_.end(), [&](const output_record& each) {
      return each.owner != first->owner || each.kind != first->kind;
    });
    note({first, end}, spender);
    first = end;
  }
}

bool bucket_join::join_some(std::int64_t records) {
  std::uint64_t last_joined = 0;
  while (const output_record* output = outputs_.peek()) {
    const std::uint64_t leading = output->lead();
    if (--records < 0 && leading != last_joined) {
      joined_below_ = std::max(joined_below_, leading);
      return true;
    }
    if (const input_record* input = inputs_.peek(); input != nullptr && *input < output->head) {
      inputs_.pop();
    } else {
      join_next_output();
      last_joined = leading;
    }
  }
  space_.inputs.close(bucket_);
  return false;
}

void bucket_join::hand_over() {
  for (const event_note& each : notes_) space_.add_note(each);
  notes_.clear();
  space_.progress.joined_below[bucket_] = joined_below_;
}

}  // namespace dovetail::ledger
