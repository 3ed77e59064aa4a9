#pragma once

#include <cstdint>

namespace dovetail::query {

/// The inputs, outputs and rows that this thread's queries have parsed or gone through: a measure
/// of effort that is the same on any machine.
inline std::int64_t& work_done() {
  thread_local std::int64_t count = 0;
  return count;
}

}  // namespace dovetail::query
