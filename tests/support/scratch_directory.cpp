#include "tests/support/scratch_directory.hpp"

#include <cstdlib>
#include <fstream>

namespace dovetail::test {

scratch_directory::scratch_directory() {
  std::string pattern = std::filesystem::temp_directory_path() / "dovetail-XXXXXX";
  if (mkdtemp(pattern.data()) == nullptr) {
    throw std::system_error{errno, std::generic_category(), pattern};
  }
  path_ = pattern;
}

scratch_directory::~scratch_directory() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::filesystem::path scratch_directory::write(const std::filesystem::path& name,
                                               std::string_view content) const {
  std::ofstream file;
  file.exceptions(std::ios::failbit | std::ios::badbit);
  file.open(path_ / name, std::ios::binary);
  file << content;
  file.close();
  return path_ / name;
}

}  // namespace dovetail::test
