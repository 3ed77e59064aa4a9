#pragma once

#include "storage/ledger_build/workspace.hpp"

namespace dovetail::ledger {

/// Matches the sorted outputs and inputs of one bucket, and notes the events that follow from them.
/// It goes on from where the workspace's progress says.
class bucket_join {
public:
  bucket_join(workspace& space, int bucket);

  int bucket() const { return bucket_; }
  /// Works through about so many records. Returns whether any are left. Joins of different buckets
  /// may do this at once.
  bool join_some(std::int64_t records);
  /// Moves what has been noted to the workspace, along with how far the join has come.
  void hand_over();

private:
  void join_next_output();
  void note(std::span<const output_record> copies, const std::optional<place>& spender);

  workspace& space_;
  int bucket_;
  std::uint64_t joined_below_;
  sorted_stream<output_record> outputs_;
  sorted_stream<input_record> inputs_;
  std::vector<output_record> copies_;
  std::vector<event_note> notes_;
};

}  // namespace dovetail::ledger
