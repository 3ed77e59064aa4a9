#include "messages/standing.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "messages/figures.hpp"

namespace dovetail {

bool looks_caught_up(const node_condition& condition, wall_time now) {
  const std::chrono::hours age_max{condition.max_tip_age_hours};
  if (condition.catching_up) return false;
  return age_max.count() == 0 ||
         (condition.tip_time &&
          now - std::chrono::system_clock::from_time_t(*condition.tip_time) <= age_max);
}

node_standing judge_standing(const node_facts& node, std::span<const node_facts> all,
                             wall_time now) {
  const node_condition& condition = node.condition;
  node_standing standing{.followed = node.followed,
                         .out_of_touch = condition.out_of_touch,
                         .catching_up = condition.catching_up,
                         .first_sync = !node.has_caught_up};
  if (condition.tip_time) {
    // A miner's clock may run ahead of ours.
    standing.tip_age_seconds =
        std::max<std::int64_t>(std::chrono::system_clock::to_time_t(now) - *condition.tip_time, 0);
  }
  // A chain that ends at genesis has no time on record, and is older than any limit.
  const std::chrono::hours age_max{condition.max_tip_age_hours};
  const bool too_old =
      age_max.count() > 0 &&
      (standing.tip_age_seconds ? std::chrono::seconds{*standing.tip_age_seconds} > age_max
                                : node.tip_height == 0);
  const bool overtaken = std::ranges::any_of(all, [&](const node_facts& other) {
    return other.network == node.network && other.followed && !other.condition.out_of_touch &&
           other.tip_height - lag_blocks_max > node.tip_height;
  });
  standing.behind = too_old || overtaken || condition.catching_up;
  return standing;
}

std::string to_string(const node_standing& standing) {
  if (standing.current()) return {};
  std::string text = !standing.followed      ? "no longer followed"
                     : standing.out_of_touch ? "out of touch"
                     : standing.catching_up  ? "catching up"
                                             : "behind";
  if (standing.tip_age_seconds) {
    text += fmt::format(", with a tip {} old", time_in_words(*standing.tip_age_seconds));
  }
  return text;
}

}  // namespace dovetail
