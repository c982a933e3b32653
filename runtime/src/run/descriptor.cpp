#include "run/descriptor.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>
#include <tuple>

#include "ltlpc/grammar/source.hpp"

namespace ltlpc::runtime {

Descriptor::Descriptor(std::filesystem::path path, int flags)
    : path_(std::move(path)), number_(::open(path_.c_str(), flags | O_CLOEXEC, 0666)) {
  if (number_ < 0)
    throw std::system_error(errno, std::generic_category(), "cannot open " + shown(path_));
}

Descriptor::~Descriptor() { ::close(number_); }

bool Descriptor::try_lock() const {
  return ::flock(number_, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK;
}

void Descriptor::sync() const {
  if (::fsync(number_) != 0 && errno != EINVAL) {
    throw std::system_error(errno, std::generic_category(), "cannot write " + shown(path_));
  }
}

void Descriptor::reserve([[maybe_unused]] std::uintmax_t bytes) const {
#ifdef __linux__
  std::ignore = ::fallocate(number_, FALLOC_FL_KEEP_SIZE, 0, static_cast<off_t>(bytes));
#endif
}

void Descriptor::release() const {
  std::ignore = ::ftruncate(number_, ::lseek(number_, 0, SEEK_END));
}

std::string shown(const std::filesystem::path& path) { return grammar::printable(path.string()); }

}  // namespace ltlpc::runtime
