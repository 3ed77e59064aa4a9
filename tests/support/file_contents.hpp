#pragma once

#include <filesystem>
#include <fstream>

namespace dovetail::test {

inline std::string contents_of(const std::filesystem::path& file) {
  std::ifstream in{file, std::ios::binary};
  if (!in.is_open()) throw std::runtime_error{"cannot read " + file.string()};
  return {std::istreambuf_iterator<char>{in}, {}};
}

}  // namespace dovetail::test
