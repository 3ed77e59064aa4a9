#pragma once

#include "actors/node_pruner/prune_plan.hpp"
#include "actors/serve/desk.hpp"
#include "actors/shell/rpc_line.hpp"

namespace dovetail {

/// Carries out one node's `prune_plan`, one read or call at a time. `line` and `store` must outlive
/// it, and it must outlive what it has handed to them.
class prune_steps {
public:
  prune_steps(node_spec node, rpc_line& line, serve::desk& store)
      : node_{std::move(node)}, line_{&line}, store_{&store} {}

  prune_plan& plan() { return plan_; }
  const prune_status& reported() const { return reported_; }
  /// Begins the next step if none is under way, and tells the monitor of any change.
  void pursue(turn& current);
  void report(turn& current) const;
  /// Its node is no longer followed.
  void stop() { plan_.give_up("the node was removed, so it is not pruned until the next run"); }

private:
  using reply_reader = std::function<void(std::string_view body, turn&)>;

  void call(std::string request, reply_reader read, turn& current);
  void check_identity(std::function<void(turn&)> then, turn& current);
  void begin_survey(turn& current);
  void ask_what_is_kept(turn& current);
  void begin_reading();
  void begin_pruning();
  void prune_synced(turn& current);
  void note_read_failure(const serve::read_end& end, turn& current);
  void refuse(std::string problem, turn& current);

  node_spec node_;
  rpc_line* line_;
  serve::desk* store_;
  prune_plan plan_;
  bool is_busy_ = false;
  prune_status reported_;
  std::string logged_problem_;
};

}  // namespace dovetail
