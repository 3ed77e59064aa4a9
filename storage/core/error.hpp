#pragma once

#include <stdexcept>
#include <string>

namespace dovetail::storage {

enum class fault {
  absent,    ///< No such file.
  foreign,   ///< Not a Dovetail database, or one of a newer format.
  locked,    ///< Another process writes to it.
  conflict,  ///< The configuration contradicts what is stored.
  disk_full,
  damaged,
  interrupted,
  other,
};

/// Its text is one line for the user, naming the file and what to do.
class error : public std::runtime_error {
public:
  error(fault kind, const std::string& text) : std::runtime_error{text}, kind_{kind} {}
  fault kind() const { return kind_; }

private:
  fault kind_;
};

}  // namespace dovetail::storage
