#include "fit/tags.h"

#include <inttypes.h>

struct platform {
    const char *os, *arch, *libc;
    const wf_version *libc_version;
};

static struct platform parse_platform(wf_scope *s, const char *tag)
{
    static const struct {
        const char *prefix;
        uint64_t glibc_minor;
    } legacy[] = {{"manylinux1_", 5}, {"manylinux2010_", 12}, {"manylinux2014_", 17}};

    for (size_t i = 0; i < WF_COUNT(legacy); i++)
        if (wf_skip(&tag, legacy[i].prefix))
            return (struct platform){"linux", tag, "glibc",
                                     wf_version_of(s, 2, legacy[i].glibc_minor)};
    if (wf_skip(&tag, "linux_"))
        return (struct platform){.os = "linux", .arch = tag};
    if (wf_skip(&tag, "win_"))
        return (struct platform){.os = "windows", .arch = wf_equal(tag, "amd64") ? "x86_64" : tag};

    const char *libc = wf_skip(&tag, "manylinux_")   ? "glibc"
                       : wf_skip(&tag, "musllinux_") ? "musl"
                                                     : NULL;
    uint64_t major, minor;
    if (libc && wf_skip_number(&tag, &major) && wf_skip(&tag, "_") &&
        wf_skip_number(&tag, &minor) && wf_skip(&tag, "_"))
        return (struct platform){"linux", tag, libc, wf_version_of(s, major, minor)};
    return (struct platform){.os = "other", .arch = tag};
}

/* An unknown side is no disagreement. */
static bool agree(const char *wanted, const char *present)
{
    return !wanted || !present || wf_equal(wanted, present);
}

static bool platform_suits(wf_scope *s, const char *tag, const wf_host *host)
{
    struct platform platform = parse_platform(s, tag);
    /* glibc's version is judged with the rest of what is known about it. */
    bool musl_too_old = wf_equal(platform.libc, "musl") && host->libc_version &&
                        wf_version_compare(platform.libc_version, host->libc_version) > 0;
    return wf_equal(tag, "any") ||
           (agree(platform.os, host->os) && agree(platform.arch, host->arch) &&
            agree(platform.libc, host->libc) && !musl_too_old);
}

static bool python_suits(const char *python, const char *abi, const wf_python *host)
{
    uint64_t minor = wf_version_part(host->version, 1), wanted = 0;
    bool generic = wf_skip(&python, "py3");
    if (!generic && !wf_skip(&python, wf_starts_with(host->abi, "pypy") ? "pp3" : "cp3"))
        return false;
    if ((wf_skip_number(&python, &wanted) ? *python : !generic || *python) || wanted > minor)
        return false;
    if (wf_equal(abi, "none"))
        return generic || wanted == minor;

    bool free_threaded = wf_starts_with(host->abi, "cp") && strchr(host->abi, 't');
    if (wf_starts_with(host->abi, "cp") && wf_equal(abi, free_threaded ? "abi3t" : "abi3"))
        return !generic;
    return !generic && wanted == minor && wf_equal(abi, host->abi);
}

static void judge_python(wf_scope *s, wf_verdict *verdict, const wf_tags *tags,
                         const wf_python *host)
{
    if (!host->version || !host->abi) {
        wf_verdict_skip(s, verdict, WF_CODE_PYTHON, "the host's Python is unknown");
        return;
    }
    WF_EACH (python, tags->pythons)
        WF_EACH (abi, tags->abis)
            if (python_suits(*python, *abi, host))
                return;
    wf_refuse(s, verdict, WF_CODE_PYTHON, "is for Python %s-%s, this one is %s",
              wf_join(s, &tags->pythons, "."), wf_join(s, &tags->abis, "."), host->abi);
}

void wf_judge_tags(wf_scope *s, wf_verdict *verdict, const wf_tags *tags, const wf_host *host)
{
    bool suits = false;
    WF_EACH (platform, tags->platforms)
        suits = suits || platform_suits(s, *platform, host);
    if (!suits)
        wf_refuse(s, verdict, WF_CODE_PLATFORM, "is for %s, this machine is %s %s%s",
                  wf_join(s, &tags->platforms, " or "), host->os ? host->os : "",
                  host->arch ? host->arch : "", wf_equal(host->libc, "musl") ? " with musl" : "");
    else if (!host->os || !host->arch)
        wf_verdict_skip(s, verdict, WF_CODE_PLATFORM, "the host's system or CPU is unknown");
    judge_python(s, verdict, tags, &host->python);
}

bool wf_tags_are_pure(const wf_tags *tags)
{
    return wf_strings_have(&tags->platforms, "any");
}

const wf_version *wf_tags_glibc(wf_scope *s, const wf_tags *tags)
{
    const wf_version *least = NULL;
    WF_EACH (tag, tags->platforms) {
        struct platform platform = parse_platform(s, *tag);
        if (!wf_equal(platform.libc, "glibc"))
            return NULL;
        if (!least || wf_version_compare(platform.libc_version, least) < 0)
            least = platform.libc_version;
    }
    return least;
}

wf_strings wf_host_tags(wf_scope *s, const wf_host *host)
{
    wf_strings tags = {0};
    const wf_python *python = &host->python;
    if (!python->version || !python->abi || !wf_equal(host->os, "linux") || !host->arch)
        return tags;

    const char *platform = wf_format(s, "linux_%s", host->arch);
    if (host->libc_version)
        platform = wf_format(s, "%slinux_%s_%s", wf_equal(host->libc, "musl") ? "musl" : "many",
                             wf_replace(s, wf_version_minor_text(s, host->libc_version), ".", "_"),
                             host->arch);
    uint64_t minor = wf_version_part(python->version, 1);
    const char *interpreter = wf_format(s, "cp3%" PRIu64, minor);
    const char *const abis[] = {python->abi, "abi3", "none"};
    for (size_t i = 0; i < WF_COUNT(abis); i++)
        if (python_suits(interpreter, abis[i], python))
            WF_PUSHF(s, &tags, "%s-%s-%s", interpreter, abis[i], platform);
    WF_PUSHF(s, &tags, "py3%" PRIu64 "-none-any", minor);
    return tags;
}
