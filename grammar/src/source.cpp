#include "ltlpc/grammar/source.hpp"
