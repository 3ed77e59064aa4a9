#pragma once

#include "config/settings.hpp"
#include "messages/protocol/common.hpp"

namespace dovetail {

/// All that differs between heads and tails.
struct scan_route {
  /// Heads starts at the last saved height and stops at the tip. Tails starts at one end of
  /// what heads has left behind, and starts over on reaching the other.
  bool laps = false;
  bool downwards = false;
};

/// One scanner's place on one chain.
class chain_scan {
public:
  chain_scan(scan_route route, block_height start) : route_{route}, next_{start} {}

  /// The next window of at most `size` heights within `bounds`, passing over `skipped`.
  /// Empty if there is nowhere to go.
  height_range next_window(height_range bounds, const height_set& skipped, block_height size);
  /// Moves past `done`, the leading part of the last window, in which `missing` were handed on.
  /// Returns whether that was work: new ground, or a lap after one that found something new.
  bool advance(height_range done, const std::vector<block_ref>& missing);

  /// Goes back for those of `heights` that it has passed. Never moves forward.
  void revisit(const height_set& heights);
  /// Forgets everything above `fork`, going back to it if it was further.
  void rewind(block_height fork);
  /// Shares the leader's scan of the heights up to `tip`.
  void follow(const chain_scan& leader, block_height tip);

  block_height height() const { return next_; }
  std::int64_t lap() const { return lap_; }

private:
  void pass(height_range heights);

  scan_route route_;
  block_height next_;
  /// Heights looked at before. Finding one of them missing again, as while it downloads, is not
  /// news, so that a slow download cannot keep the token spinning.
  height_set passed_;
  std::int64_t lap_ = 1;
  bool found_new_ = false;
  bool quiet_ = false;
};

}  // namespace dovetail
