#pragma once

#include "storage/ledger_build/chain_batch.hpp"
#include "storage/ledger_build/workspace.hpp"

namespace dovetail::ledger {

/// Makes events of notes, by reading their transactions again. Keeping the txids and subjects on
/// disk instead would take more room than all the rest of a pass.
class event_reader {
public:
  event_reader(workspace& space, chain_batch& batch) : space_{space}, batch_{batch} {}

  /// Takes the notes of the next few transactions, and adds those to the batch. False if there are
  /// none.
  bool take(sorted_stream<event_note>& notes, chain_blocks& blocks);
  /// Several readers may do this at once.
  void make_events();
  /// Moves the events to the workspace, and returns their number.
  std::int64_t hand_over();

private:
  void describe_output(event_record& event, const event_note& note, const output_view& output);

  workspace& space_;
  chain_batch& batch_;
  std::vector<event_note> notes_;
  std::vector<event_record> events_;
  std::vector<bytes> details_;
  hash_batcher hasher_;
};

}  // namespace dovetail::ledger
