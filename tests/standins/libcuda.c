/*
 * A stand-in for the CUDA driver. $STANDIN_DRIVER is "hang", "crash", "miscompute", the number of
 * an error for cuInit to return, or anything else for two working GPUs.
 */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#pragma GCC diagnostic ignored "-Wmissing-prototypes"
#pragma GCC diagnostic ignored "-Wunused-parameter"

static unsigned device_memory[1024];

static const char *mode(void)
{
    const char *value = getenv("STANDIN_DRIVER");
    return value ? value : "";
}

int cuDriverGetVersion(int *version)
{
    *version = 12080;
    return 0;
}

int cuInit(unsigned flags)
{
    if (strcmp(mode(), "hang") == 0)
        for (;;)
            sleep(60);
    if (strcmp(mode(), "crash") == 0)
        abort();
    return (int)strtol(mode(), NULL, 10);
}

int cuDeviceGetCount(int *count)
{
    *count = 2;
    return 0;
}

int cuDeviceGet(int *device, int ordinal)
{
    *device = ordinal;
    return 0;
}

int cuDeviceGetAttribute(int *value, int attribute, int device)
{
    *value = attribute == 75 ? 9 - device : attribute == 76 ? 6 * device : 0;
    return 0;
}

int cuDeviceGetName(char *name, int size, int device)
{
    snprintf(name, (size_t)size, "Stand-in %d", device);
    return 0;
}

int cuDeviceTotalMem_v2(size_t *size, int device)
{
    *size = (size_t)80 << 30;
    return 0;
}

int cuDevicePrimaryCtxRetain(void **context, int device)
{
    return 0;
}

int cuCtxSetCurrent(void *context)
{
    return 0;
}

int cuModuleLoadData(void **module, const char *image)
{
    return strstr(image, ".entry wheelfit_probe") ? 0 : 218;
}

int cuModuleGetFunction(void **function, void *module, const char *name)
{
    return strcmp(name, "wheelfit_probe") == 0 ? 0 : 500;
}

int cuMemAlloc_v2(uint64_t *address, size_t size)
{
    return size > sizeof device_memory ? 2 : 0;
}

int cuLaunchKernel(void *function, unsigned blocks, unsigned blocks_y, unsigned blocks_z,
                   unsigned threads, unsigned threads_y, unsigned threads_z, unsigned shared,
                   void *stream, void **parameters, void **extra)
{
    for (unsigned i = 0; i < blocks * threads; i++)
        device_memory[i] = i * i + *(unsigned *)parameters[1];
    device_memory[7] += strcmp(mode(), "miscompute") == 0;
    return 0;
}

int cuMemcpyDtoH_v2(void *host, uint64_t address, size_t size)
{
    memcpy(host, device_memory, size);
    return 0;
}
