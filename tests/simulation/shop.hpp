#pragma once

#include "tests/simulation/world/world.hpp"
#include "tests/support/scratch_directory.hpp"

namespace dovetail::simulation {

/// The receiver of a webhook that it adds to a world's plan. It acts once on each id, and notes
/// each event that makes no sense after the earlier ones.
class shop {
public:
  /// By "TXID:INDEX" for a payment and "SPENDER spends TXID:INDEX", the height; -1 in the mempool.
  using book = std::map<std::string, block_height>;

  shop(world& host, std::uint64_t seed);

  config::webhook_settings& hook() const { return world_->plan.settings.webhooks.front(); }
  void use_wallet(const std::string& descriptor);
  /// Puts its address into the file, in order of spelling. Any other script is passed over.
  void list(byte_view script);

  /// Half of these failures come after it has acted.
  unsigned failing_percent = 0;
  std::chrono::seconds retry_after{};

  /// Throws a `violation` if an event made no sense.
  const book& entries() const;
  /// Throws one too unless it has what a new stream for its addresses gives.
  void check_against_stream() const;

  /// How many it has acted on, by type.
  std::map<std::string, int> types;
  std::vector<instant> request_times;
  int repeats = 0;

private:
  webhooks::delivery_result receive(const std::string& id, const std::string& body);

  world* world_;
  simnode::random_source random_;
  test::scratch_directory folder_;
  std::set<std::string> addresses_;
  std::map<std::string, std::string> bodies_;
  book book_;
  std::string nonsense_;
};

}  // namespace dovetail::simulation
