#pragma once

#include "storage/payments/look_back.hpp"

namespace dovetail::payments {

/// Takes scripts into what a stream's cursor covers: those that are added to its list, and those
/// that join its wallet's window. The stream reads nothing else meanwhile.
///
/// 1. The window grows by every use in the node's view, even one from before the stream's start.
/// 2. Only the highest use of each chain counts, so new scripts are looked up from the top down.
/// 3. The blocks under the cursor are searched only if a new script is used, or some are missing.
/// 4. A window that was measured while history was missing is measured again as that arrives.
class joining {
public:
  /// Works out what is new since `start`, and widens `window`, which may be null, to where it then
  /// was. Returns what is covered until those scripts have joined.
  coverage begin(const cursor& start, std::span<const bytes> listed, wallet::window* window);
  /// For scripts that are added later. Throws `query::bad_question` if they make too many.
  void list(std::span<const bytes> more);
  /// Tells the window which scripts the step's events show in use. Returns whether it must grow.
  bool note_uses(step& now, watch_list& watched);

  /// `missing` are the blocks under the cursor that the store should have, and lacks.
  bool is_due(const step& now, const height_set& missing);
  /// Once it `is_over`, call `finish`.
  look_back::outcome advance(step& now, watch_list& watched, const place& reached);
  /// Makes `covers` take in all that is watched. Returns whether a new script may have been paid.
  bool finish(coverage& covers, const watch_list& watched);

  std::size_t size_bytes() const;

private:
  /// Returns whether the window is as large as the node's view makes it.
  bool measure_window(step& now, watch_list& watched);
  std::vector<bytes> new_scripts(const coverage& covers, const watch_list& watched) const;

  /// Of all the listed scripts.
  coverage own_list_;
  /// For each of the window's chains. Nothing for one that is not ranged.
  std::vector<std::optional<std::uint32_t>> tags_;

  bool is_due_ = false;
  /// The listed scripts that are new.
  std::vector<bytes> added_;
  /// The window's scripts under this number are covered.
  std::size_t covered_ = 0;
  /// Those under the first have been looked up, and so have those from the second to the third.
  std::size_t probed_ = 0;
  std::size_t probing_ = 0;
  std::size_t probing_end_ = 0;
  bool found_use_ = false;
  bool lacked_blocks_ = false;
  std::optional<look_back> look_back_;

  /// How things stood when the window was last measured from its start.
  std::int64_t missing_then_ = 0;
  block_height tip_then_ = -1;
};

}  // namespace dovetail::payments
