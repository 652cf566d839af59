/*
 * The device self-test. `wheelfit probe --test` launches it from probe.ptx (`make ptx`), and
 * src/helper/driver_probe.c checks the result. The arithmetic is exact on every GPU.
 */
extern "C" __global__ void wheelfit_probe(unsigned *out, unsigned seed)
{
    unsigned index = blockIdx.x * blockDim.x + threadIdx.x;
    out[index] = index * index + seed;
}
