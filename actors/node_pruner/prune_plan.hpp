#pragma once

#include "actors/shell/growing_pause.hpp"
#include "messages/rpc/replies.hpp"

namespace dovetail {

/// Decides how far a node with `prune_behind` may delete its blocks, and when it is told to. The
/// rules are P1 to P4 in docs/internals/sync.md.
class prune_plan {
public:
  enum class step { wait, survey, read_back, prune };

  /// A node stores blocks up to 1,024 heights out of order, so its oldest file may have some from
  /// under the height that it calls its first.
  static constexpr block_height disorder_max = 2'048;
  /// A node empties its cache of coins whenever it deletes a file, which slows its own sync. So
  /// while there is more to come, it is asked only when this part of the two's disk can be freed.
  static constexpr std::int64_t parts_of_disk = 50;

  step next(instant now) const;
  /// The highest block that may be read back, and then deleted.
  block_height target() const;
  const block_ref& checked() const { return checked_; }
  prune_status status() const;

  void note_store(node_progress progress, std::int64_t file_bytes);
  void note_node(const rpc::node_storage& kept);
  void note_read(const std::optional<block_ref>& top, std::int64_t bytes);
  void note_pruned();
  /// It begins again with a survey, after a growing pause.
  void note_problem(std::string problem, instant now);
  /// Nothing more is deleted in this run. After a failed read or sync, the system may go on showing
  /// data that the disk lacks, so a second try would prove nothing.
  void give_up(std::string problem);

private:
  void start_over();

  node_progress progress_;
  std::int64_t file_bytes_ = 0;
  std::optional<rpc::node_storage> kept_;
  bool is_surveyed_ = false;
  block_ref checked_{-1, {}};
  /// The node has been told to delete up to this height. These many bytes have been read since.
  block_height asked_ = 0;
  std::int64_t unpruned_bytes_ = 0;
  std::string problem_;
  bool has_given_up_ = false;
  growing_pause pause_{1s, 1min};
};

}  // namespace dovetail
