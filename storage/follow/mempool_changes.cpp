#include "storage/follow/mempool_changes.hpp"

namespace dovetail::follow {

mempool_changes::news mempool_changes::next(query::reader& source, node_id node,
                                            std::int64_t changes_max) {
  storage::database& file = source.connection();
  const auto now = storage::read_mempool_mark(file, node);
  const auto before = std::exchange(mark_, now);
  if (!before || !now) return {.starts_over = true};
  if (before->clearings != now->clearings) return {.starts_over = true, .was_cleared = true};
  if (now->entered - before->entered + now->departed - before->departed > changes_max)
    return {.starts_over = true};
  auto left = storage::departed_between(file, node, before->departed, now->departed);
  auto entered = storage::entered_between(file, node, before->entered, now->entered);
  if (!left || !entered) return {.starts_over = true};
  for (storage::mempool_newcomer& each : *entered) each.id += query::first_mempool_id;
  return {.left = std::move(*left), .entered = std::move(*entered)};
}

}  // namespace dovetail::follow
