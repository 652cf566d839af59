#include "expect.h"

#include <nvToolsExt.h>

// With no profiler, NVTX has always answered so.
void nvtx()
{
    EXPECT(nvtxRangePushA("range") == NVTX_NO_PUSH_POP_TRACKING);
}
