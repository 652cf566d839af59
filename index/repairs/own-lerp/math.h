// C++20's lerp gets another name, so the source sees the library that it was written for.
#pragma push_macro("lerp")
#undef lerp
#define lerp wheelfit_standard_lerp
#include_next <math.h>
#pragma pop_macro("lerp")
