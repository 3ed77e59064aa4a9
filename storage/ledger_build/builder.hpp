#pragma once

#include <chrono>
#include <filesystem>

#include "messages/status.hpp"
#include "storage/core/disk_space.hpp"
#include "storage/core/reader_gate.hpp"
#include "storage/ledger_build/job.hpp"

namespace dovetail::ledger {

/// Keeps the ledger up with the followed nodes' chains and mempools. It only reads the store: the
/// caller has each change written before it asks for the next, and makes a new builder if that
/// fails. For one thread at a time.
///
/// 1. The smallest job takes the next step, so a new block never waits for a long one.
/// 2. A chain that is still arriving is left alone, until it has stood still for a minute. So is
///    a file that is being upgraded, whose blocks have no checksums yet.
/// 3. One large pass runs at a time.
/// 4. A segment that is being built is taken up again after a restart.
/// 5. A segment that no stored node uses is deleted.
/// 6. A node that stands too low to use another's ledger of the same chain gets none of its own.
/// 7. Segments of format 2 are built again, and serve meanwhile.
/// 8. At the disk's reserve it deletes its temporary files, and throws `fault::disk_full`.
class builder {
public:
  using time = std::chrono::microseconds;
  static constexpr time chain_patience = std::chrono::minutes{1};
  static constexpr time unmined_patience = std::chrono::seconds{8};

  /// Opens its own read-only connection, whose snapshots pass the gate.
  builder(const std::filesystem::path& file, const config::disk_settings& disk,
          std::shared_ptr<storage::reader_gate> gate);
  /// Borrows one. With an empty `scratch`, every pass works in memory.
  builder(storage::database& connection, std::filesystem::path scratch, const build_limits& limits);

  struct result {
    change made;
    /// As it stood before that change.
    ledger_status status;
    /// Whether to step again without waiting for the store to change or time to pass.
    bool has_more = false;
    /// Nothing is left to do for any saved block.
    bool is_settled = false;
  };
  /// Hurrying ends the wait for a chain to stand still.
  enum class pace { patient, hurried };
  /// Throws `storage::error`.
  result step(time now, pace speed);
  /// Hurries through every step, for a store that nothing else writes to.
  void finish(const std::function<void(const result&)>& save);

private:
  /// What one step knows of a stored node.
  struct chain {
    query::node_view view;
    /// What its readers use, and the part of the ledger that new segments are built on.
    stack served;
    stack settled;
  };
  enum class job_kind { pass, merge, unmined };
  struct running {
    job_kind kind;
    std::unique_ptr<job> work;
    /// One that it serves.
    chain* node = nullptr;
    bool is_stored = false;
  };

  bool serves(job_kind kind, const segment& target, chain& candidate);
  bool has_job(job_kind kind, chain& candidate);
  void review_jobs();
  void resume_jobs();
  void start(job_kind kind, segment target, stack basis, chain& node);
  bool is_ready(const query::stored_node& node, time now);
  bool stands_within_another(chain& lower);
  void plan_blocks(chain& next, time now, pace speed);
  void plan_unmined(chain& next, time now);
  std::vector<segment> unused_segments() const;
  change advance(running& chosen);
  bool works_on_disk(const segment& target) const;
  std::filesystem::path folder_of(const segment& target) const;
  void tidy_scratch();
  void require_room(std::int64_t bytes);
  result plan_and_advance(time now, pace speed);

  query::reader source_;
  std::shared_ptr<storage::reader_gate> gate_;
  std::filesystem::path scratch_;
  build_limits limits_;
  std::vector<running> jobs_;
  bool scratch_is_tidy_ = false;
  /// By node: its highest unbroken block, and since when it has been that.
  std::map<node_id, std::pair<block_height, time>> tops_;
  std::optional<time> unmined_since_;

  // Of the step under way.
  std::vector<segment> stored_;
  /// Those that are not of format 2.
  std::vector<segment> segments_;
  std::vector<chain> chains_;
};

}  // namespace dovetail::ledger
