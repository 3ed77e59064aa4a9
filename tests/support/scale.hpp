#pragma once

#include <cstdint>
#include <vector>

namespace dovetail::test {

/// For a scale that a longer run may raise: the environment's `variable`, or else `usual`.
int scale_of(const char* variable, int usual);

/// The seeds of a randomised test: `usual` of them, counted from `first`. DOVETAIL_SEEDS and
/// DOVETAIL_FIRST_SEED replace those two, and DOVETAIL_SEED_PERCENT keeps a share, of at least two.
std::vector<std::uint64_t> seeds(int usual, int first = 1);

}  // namespace dovetail::test
