// Its functions come with this header now.
#include <c10/util/complex.h>
