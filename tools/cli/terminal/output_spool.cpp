#include "tools/cli/terminal/output_spool.hpp"

#include <poll.h>
#include <unistd.h>

#include <array>
#include <climits>
#include <system_error>

namespace dovetail::cli {

void output_spool::add(std::string_view text) {
  constexpr std::size_t offer_bytes = 32'768;
  newest_ += text;
  unoffered_ += text.size();
  if (unoffered_ >= offer_bytes) offer();
}

void output_spool::offer() {
  unoffered_ = 0;
  if (send_all(0) || newest_.size() < memory_bytes_max || move_to_file()) return;
  if (send_all(patience_ms)) return;
  *this = {};
  throw std::runtime_error{
      "the output is not being read, and no more of it can be held back: send it to a file"};
}

void output_spool::finish() { send_all(-1); }

bool output_spool::send_all(int wait_ms) {
  while (!is_empty()) {
    pollfd output{STDOUT_FILENO, POLLOUT, 0};
    const int ready = ::poll(&output, 1, wait_ms);
    if (ready == 0) return false;
    if (ready > 0) send_piece();
  }
  file_size_ = file_sent_ = 0;
  newest_.clear();
  newest_sent_ = 0;
  return true;
}

// A pipe that is ready takes this much without blocking.
void output_spool::send_piece() {
  std::array<char, PIPE_BUF> piece{};
  const bool from_file = file_sent_ < file_size_;
  ssize_t size =
      from_file ? ::pread(::fileno(file_.get()), piece.data(),
                          std::min<std::size_t>(piece.size(), file_size_ - file_sent_), file_sent_)
                : static_cast<ssize_t>(newest_.copy(piece.data(), piece.size(), newest_sent_));
  if (size > 0) size = ::write(STDOUT_FILENO, piece.data(), size);
  if (size < 0) throw std::system_error{errno, std::generic_category(), "cannot write the output"};
  if (from_file) {
    file_sent_ += size;
  } else {
    newest_sent_ += size;
  }
}

bool output_spool::move_to_file() {
  if (!file_) file_.reset(std::tmpfile());
  const auto size = static_cast<ssize_t>(newest_.size() - newest_sent_);
  if (!file_ || file_size_ + size > file_bytes_max ||
      ::pwrite(::fileno(file_.get()), &newest_[newest_sent_], size, file_size_) != size) {
    return false;
  }
  file_size_ += size;
  newest_.clear();
  newest_sent_ = 0;
  return true;
}

}  // namespace dovetail::cli
