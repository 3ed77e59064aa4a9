#include "storage/ledger_build/event_reader.hpp"

#include "messages/chain/token.hpp"
#include "storage/read/coin.hpp"

namespace dovetail::ledger {

bool event_reader::take(sorted_stream<event_note>& notes, chain_blocks& blocks) {
  batch_.clear();
  notes_.clear();
  for (; const event_note* next = notes.peek(); notes.pop()) {
    if (notes_.empty() || !notes_.back().at.same_transaction(next->at)) {
      space_.progress.next = {next->at.height, next->at.transaction};
      if (!batch_.has_room()) break;
      batch_.add(blocks, space_.progress.next);
    }
    notes_.push_back(*next);
  }
  return !notes_.empty();
}

void event_reader::describe_output(event_record& event, const event_note& note,
                                   const output_view& output) {
  const auto [token, locking_bytecode] = split_output(output);
  if (note.kind == subject_kind::category) {
    if (!token) throw scratch_lost{"a temporary file does not fit the blocks"};
    event.owner = subject::of(subject_kind::category, token->category);
  }
  event.value = output.value;
  if (query::is_overlong(output)) event.effects &= ~(effect::keeps_coin | effect::loses_coin);
  if ((event.effects & (effect::keeps_coin | effect::loses_coin)) == 0) return;
  event.has_token = token.has_value();
  event.is_spendable = query::is_spendable(output, note.at.height);
  if (!token || (event.effects & effect::keeps_coin) == 0) return;
  event.detail = details_.emplace_back(
      to_bytes(note.kind == subject_kind::category
                   ? output.script.subspan(sizeof token_prefix_marker + sizeof(hash256))
                   : output.script.first(output.script.size() - locking_bytecode.size())));
}

void event_reader::make_events() {
  auto item = batch_.parse().begin();
  batch_.find_txids([](const chain_batch::item&) { return true; });
  std::vector<hash_job> scripts;
  for (const event_note& note : notes_) {
    if (!item->at.same_transaction(note.at)) ++item;
    event_record& event = events_.emplace_back(event_record{.tag = note.owner,
                                                            .at = note.at,
                                                            .effects = note.effects,
                                                            .value = note.value,
                                                            .txid = item->txid});
    if (note.effects == effect::sends) continue;
    const output_view& output = item->view.outputs().at(note.at.output);
    describe_output(event, note, output);
    if (note.kind == subject_kind::script) scripts.push_back({locking_bytecode_of(output.script)});
  }
  hasher_.run(scripts);
  auto script = scripts.begin();
  for (std::size_t at = 0; at < notes_.size(); ++at) {
    if (notes_[at].effects == effect::sends) continue;
    event_record& event = events_[at];
    if (notes_[at].kind == subject_kind::script)
      event.owner = subject::of(subject_kind::script, script++->result);
    event.tag = space_.tag_of(event.owner);
  }
}

std::int64_t event_reader::hand_over() {
  for (const event_record& each : events_) {
    const int bucket = bucket_of_key(space_.key_of(each.tag));
    // The round may have narrowed since the stream read its note.
    if (space_.progress.round.contains(bucket)) space_.events.add(each, bucket);
    ++space_.progress.notes_read[bucket];
  }
  for (bytes& detail : details_) space_.keep_detail(std::move(detail));
  details_.clear();
  events_.clear();
  return std::ssize(notes_);
}

}  // namespace dovetail::ledger
