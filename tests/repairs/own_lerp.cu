#include "expect.h"

#include <math.h>

using namespace std;

// It is not the standard's, so that the test can tell which one was called.
inline __host__ __device__ float lerp(float a, float b, float t)
{
    return a + b + t;
}

void own_lerp()
{
    EXPECT(lerp(1.f, 2.f, 4.f) == 7 && lerp(1., 2., 4.) == 7 && FLT_MAX > 3e38);
}
