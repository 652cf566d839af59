#include "host/system.h"

#include "base/file.h"
#include "host/resources.h"

#include <sys/utsname.h>
#include <unistd.h>

void wf_system_read(wf_scope *s, wf_host *host)
{
    struct utsname system;
    host->os = "linux";
    host->arch = uname(&system) == 0 ? wf_copy(s, system.machine) : NULL;

    const char *name = wf_after(wf_file_peek(s, "/etc/os-release"), "PRETTY_NAME=");
    if (name)
        host->distribution = wf_replace(s, wf_copy_until(s, name, "\n"), "\"", "");

    char libc[64];
    if (confstr(_CS_GNU_LIBC_VERSION, libc, sizeof libc) > 0) {
        host->libc = "glibc";
        host->libc_version = wf_version_parse_start(s, wf_after(libc, "glibc "));
    }

    wf_resources resources = wf_resources_read(s, "");
    host->cpus = resources.cpus;
    host->memory = resources.memory;
}
