#pragma once

#include "storage/index/keys.hpp"

namespace dovetail::storage {

/// Sorts by radix and removes repeats. Keep one, to reuse its memory.
template <class Entry>
class entry_sorter {
public:
  void sort_distinct(std::vector<Entry>& entries);

private:
  template <std::size_t Word>
  void distribute(std::span<Entry> entries);

  std::vector<Entry> scratch_;
};

}  // namespace dovetail::storage
