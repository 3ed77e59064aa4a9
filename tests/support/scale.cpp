#include "tests/support/scale.hpp"

#include <algorithm>
#include <cstdlib>
#include <numeric>
#include <string>

namespace dovetail::test {

int scale_of(const char* variable, int usual) {
  const char* chosen = std::getenv(variable);
  return chosen != nullptr ? std::stoi(chosen) : usual;
}

std::vector<std::uint64_t> seeds(int usual, int first) {
  const int share = std::max(usual * scale_of("DOVETAIL_SEED_PERCENT", 100) / 100, 2);
  std::vector<std::uint64_t> chosen(scale_of("DOVETAIL_SEEDS", share));
  std::iota(chosen.begin(), chosen.end(), scale_of("DOVETAIL_FIRST_SEED", first));
  return chosen;
}

}  // namespace dovetail::test
