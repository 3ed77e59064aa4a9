#include "storage/core/disk_space.hpp"

#include <fmt/format.h>

#include <cmath>

#include "messages/figures.hpp"
#include "storage/core/checksum.hpp"
#include "storage/core/error.hpp"

namespace dovetail::storage {
namespace {

std::filesystem::path real_path(const std::filesystem::path& file) {
  return std::filesystem::weakly_canonical(std::filesystem::absolute(file));
}

std::int64_t size_if_file(const std::filesystem::path& path) {
  std::error_code not_a_file;
  const auto size = std::filesystem::file_size(path, not_a_file);
  return not_a_file ? 0 : static_cast<std::int64_t>(size);
}

}  // namespace

disk_room measure_disk(const std::filesystem::path& path, std::optional<std::int64_t> reserve) {
  constexpr std::int64_t usual_reserve = 1'000'000'000;
  constexpr std::int64_t reserves_per_disk = 20;
  const std::filesystem::path real = real_path(path);
  std::error_code problem;
  const auto disk = space(is_directory(real, problem) ? real : real.parent_path(), problem);
  if (problem) {
    throw error{fault::other, fmt::format("cannot use {}: {}", path.string(), problem.message())};
  }
  const std::int64_t log = size_if_file(real.string() + "-wal");
  const auto capacity = static_cast<std::int64_t>(disk.capacity);
  return {size_if_file(real) + log, log, static_cast<std::int64_t>(disk.available),
          reserve.value_or(std::min(usual_reserve, capacity / reserves_per_disk))};
}

void require_room(const std::filesystem::path& path, std::int64_t bytes,
                  std::optional<std::int64_t> reserve) {
  const disk_room room = measure_disk(path, reserve);
  if (room.spare_bytes() > bytes) return;
  throw error{
      fault::disk_full,
      fmt::format("the disk of {} has {} free, and {} are needed, of which {} are its "
                  "reserve. Free some space, or see `reserve_mb` and `temporary` under [disk]",
                  path.string(), size_in_words(room.free_bytes),
                  size_in_words(bytes + room.log_bytes + room.reserve_bytes),
                  size_in_words(room.reserve_bytes))};
}

disk_estimate::disk_estimate(std::int64_t block_bytes)
    : file_bytes{std::llround(file_share * static_cast<double>(block_bytes))},
      temporary_bytes{std::min<std::int64_t>(
          std::llround(temporary_share * static_cast<double>(block_bytes)), temporary_bytes_max)} {}

std::filesystem::path temporary_folder(const std::filesystem::path& file,
                                       const config::disk_settings& disk) {
  return disk.temporary.empty() ? real_path(file).parent_path() : disk.temporary;
}

std::filesystem::path ledger_folder(const std::filesystem::path& file,
                                    const config::disk_settings& disk) {
  const std::filesystem::path real = real_path(file);
  if (disk.temporary.empty()) return real.string() + "-ledger";
  // Stores of one name may share the folder.
  return disk.temporary / fmt::format("{}-{:08x}-ledger", real.filename().string(),
                                      checksum(as_byte_view(real.native()), 0));
}

void remove_leftovers(const std::filesystem::path& file, const config::disk_settings& disk) {
  std::error_code ignored;
  const auto remove_folder = [&](const std::filesystem::path& folder) {
    if (is_directory(folder, ignored)) remove_all(folder, ignored);
  };
  const std::filesystem::path real = real_path(file);
  // Until format 3, `verify` made a folder with its process id at the end of this name.
  const std::string of_verify = real.filename().string() + "-verify-";
  for (const auto& each : std::filesystem::directory_iterator{real.parent_path(), ignored}) {
    const std::string name = each.path().filename();
    if (name.starts_with(of_verify) && name.size() > of_verify.size() &&
        name.find_first_not_of("0123456789", of_verify.size()) == std::string::npos) {
      remove_folder(each.path());
    }
  }
  if (!disk.temporary.empty()) remove_folder(ledger_folder(file));
  if (measure_disk(temporary_folder(file, disk), disk.reserve_bytes).spare_bytes() <= 0)
    remove_folder(ledger_folder(file, disk));
}

}  // namespace dovetail::storage
