#include "cli/render.h"

static double gibibytes(const cJSON *object)
{
    return cJSON_GetNumberValue(member(object, "memory")) / (1 << 30);
}

static const char *if_set(const cJSON *object, const char *key, const char *text)
{
    return cJSON_IsTrue(member(object, key)) ? text : "";
}

static void show_torch(const cJSON *torch)
{
    if (!cJSON_IsObject(torch)) {
        print("torch    not installed\n");
        return;
    }
    const char *cuda = text_or(torch, "cuda", NULL), *hip = text_or(torch, "hip", NULL);
    const cJSON *abi = member(torch, "cxx11_abi");
    print("torch    %s for %s%s, %s\n", text_or(torch, "version", "of an unknown version"),
          cuda  ? "CUDA "
          : hip ? "ROCm "
                : "the CPU only",
          cuda  ? cuda
          : hip ? hip
                : "",
          !abi                ? "unknown C++ ABI"
          : cJSON_IsTrue(abi) ? "C++11 ABI"
                              : "old C++ ABI");
    if (cJSON_IsTrue(member(torch, "snapshot")))
        print("         a snapshot%s%s, not the release of that number\n",
              member(torch, "ngc") ? " from NGC " : "", text_or(torch, "ngc", ""));
}

static void show_gpus(const cJSON *host)
{
    const char *cuda = text_or(member(host, "driver"), "cuda", NULL);
    const char *problem = text_or(member(host, "driver_problem"), "message", NULL);
    if (cuda)
        print("driver   supports CUDA %s\n", cuda);
    if (problem || !cuda)
        print("driver   %s\n", problem ? problem : "not known");
    EACH (gpu, host, "gpus") {
        print("GPU      %s", text_or(gpu, "target", ""));
        if (member(gpu, "name"))
            print(", %s%s", text_or(gpu, "name", ""), if_set(gpu, "integrated", ", integrated"));
        else
            print(", from %s", text_or(host, "gpu_source", ""));
        if (member(gpu, "memory"))
            print(", %.1f GiB", gibibytes(gpu));
        print("%s%s\n", member(gpu, "test") ? "; test: " : "", text_or(gpu, "test", ""));
    }
}

static bool show(const cJSON *host, int status)
{
    (void)status;
    const cJSON *libc = member(host, "libc"), *python = member(host, "python");
    if (!python)
        return false;
    print("wheelfit %s\n", text_or(host, "wheelfit", ""));
    if (member(host, "model"))
        print("machine  %s\n", text_or(host, "model", ""));
    print("kernel   %s%s%s\n", text_or(host, "kernel", "unknown"),
          if_set(host, "wsl", ", under WSL"), if_set(host, "jetson", ", on a Jetson"));
    print("system   %s on %s, %s %s\n", text_or(host, "distribution", "Linux"),
          text_or(host, "arch", ""), text_or(libc, "kind", ""), text_or(libc, "version", ""));
    print("usable   %.0f cores, %.1f GiB\n", cJSON_GetNumberValue(member(host, "cpus")),
          gibibytes(host));
    print("Python   %s (%s%s), %s\n", text_or(python, "version", ""), text_or(python, "abi", ""),
          if_set(python, "conda", ", conda"), text_or(python, "executable", ""));
    show_torch(member(host, "torch"));
    show_gpus(host);
    EACH (toolkit, host, "toolkits")
        print("%-8s %s in %s\n", text_or(toolkit, "kind", ""), text_or(toolkit, "version", ""),
              text_or(toolkit, "path", ""));
    if (!first_of(host, "toolkits"))
        print("toolkit  none; only prebuilt wheels can be installed\n");
    return false;
}

const command probe_command = {
    .name = "probe",
    .operands = "",
    .summary = "Describe this machine and environment",
    .run_alone = wheelfit_probe,
    .show = show,
};
