#include "host/system.h"

#include <sys/utsname.h>
#include <unistd.h>

#include "base/file.h"
#include "base/folder.h"
#include "base/process.h"
#include "host/resources.h"

static const char *first_line(wf_scope *s, const char *root, const char *path)
{
    const char *text = wf_file_peek(s, wf_format(s, "%s%s", root, path));
    return text && *text ? wf_trim(s, wf_copy_until(s, text, "\n")) : NULL;
}

static void describe_machine(wf_scope *s, wf_host *host, const char *root)
{
    const char *name =
        wf_after(wf_file_peek(s, wf_format(s, "%s/etc/os-release", root)), "PRETTY_NAME=");
    if (name)
        host->distribution = wf_replace(s, wf_copy_until(s, name, "\n"), "\"", "");
    host->kernel = first_line(s, root, "/proc/sys/kernel/osrelease");
    host->is_wsl = host->kernel && strcasestr(host->kernel, "microsoft");
    host->model = first_line(s, root, "/proc/device-tree/model");
    /* DGX Spark's GPU is integrated and GH200's CPU is NVIDIA's, but neither is a Jetson. */
    host->is_jetson =
        first_line(s, root, "/etc/nv_tegra_release") || wf_after(host->model, "Jetson");
    if (!host->model)
        host->model = first_line(s, root, "/sys/class/dmi/id/product_name");
}

void wf_system_read(wf_scope *s, wf_host *host, const char *root)
{
    struct utsname system;
    host->os = "linux";
    host->arch = uname(&system) == 0 ? wf_copy(s, system.machine) : NULL;
    describe_machine(s, host, root);

    char libc[64];
    if (confstr(_CS_GNU_LIBC_VERSION, libc, sizeof libc) > 0) {
        host->libc = "glibc";
        host->libc_version = wf_version_parse_start(s, wf_after(libc, "glibc "));
    }
    wf_resources resources = wf_resources_read(s, root);
    host->cpus = resources.cpus;
    host->memory = resources.memory;
}

const wf_version *wf_musl_version(wf_scope *s)
{
    wf_strings loaders = wf_glob(s, "/lib/ld-musl-*.so.1");
    wf_process *loader;
    /* Run by itself, the loader prints its version and fails. */
    if (!loaders.count ||
        wf_process_run(s, &loader,
                       &(wf_command){.argv = (const char *[]){*loaders.items, NULL},
                                     .timeout = 10}) != WHEELFIT_OK)
        return NULL;
    return wf_version_parse_start(s, wf_after(wf_buffer_text(&loader->output), "Version "));
}
