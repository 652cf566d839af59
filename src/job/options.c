#include "job/options.h"

#include <inttypes.h>

#include "base/process.h"
#include "base/units.h"
#include "fit/verdict.h"
#include "installer/policy.h"
#include "net/url.h"

typedef enum { SWITCH, TEXT, TEXTS, NAMES, CODES, SIZE, COUNT, POLICY } option_kind;

#define REQUESTERS "install,plan,fetch,build,lock"
#define CHOOSERS REQUESTERS ",switch,check,run"
#define READERS CHOOSERS ",inspect,index build,index check"
#define COMPILERS CHOOSERS ",throttle"
#define OPTION(kind, member, name, argument, group, commands, help)                                \
    {                                                                                              \
        {name, argument, group, help, commands, (kind) >= TEXTS && (kind) <= CODES}, kind,         \
            offsetof(wf_options, member)                                                           \
    }

static const struct {
    wheelfit_option shown;
    option_kind kind;
    size_t offset;
} table[] = {
    OPTION(TEXT, python, "python", "PATH", "Target", NULL,
           "the Python interpreter or environment to use; also -p"),
    OPTION(SWITCH, system, "system", NULL, "Target", NULL,
           "use the system's Python, not a virtual environment"),
    OPTION(TEXT, gpu, "gpu", "LIST", "Target", NULL,
           "the GPUs to target, such as sm_90, 9.0, '8.0;8.6' or gfx1100"),
    OPTION(TEXT, driver_cuda, "driver-cuda", "X.Y", "Target", NULL,
           "the newest CUDA version that the target's driver supports"),
    OPTION(TEXT, host, "host", "FILE", "Target", NULL,
           "target another machine, described by `wheelfit probe --json`"),
    OPTION(SWITCH, local_torch, "local-torch", NULL, "Target", "fetch",
           "take Python and torch from this machine, not from the --host file"),
    OPTION(TEXT, sysroot, "sysroot", "DIR", "Target", "probe,plan",
           "read /proc, /sys and /etc from a recorded copy"),
    OPTION(COUNT, driver_timeout, "driver-timeout", "SECONDS", "Target", NULL,
           "how long to wait for the GPU driver (default: 20)"),

    OPTION(TEXTS, requirement, "requirement", "FILE", "Requests", REQUESTERS ",uninstall",
           "a requirements file, pyproject.toml or pylock.toml; also -r"),
    OPTION(TEXTS, constraint, "constraint", "FILE", "Requests", REQUESTERS ",check,switch",
           "a constraints file; also -c"),
    OPTION(TEXTS, editable, "editable", "FOLDER", "Requests", "install,plan",
           "install a project in editable mode; also -e"),
    OPTION(NAMES, extra, "extra", "NAME", "Requests", REQUESTERS,
           "include this extra of the pyproject.toml given with -r"),
    OPTION(SWITCH, all_extras, "all-extras", NULL, "Requests", REQUESTERS,
           "include all extras of the pyproject.toml given with -r"),
    OPTION(TEXTS, group, "group", "[FILE:]NAME", "Requests", REQUESTERS,
           "include this dependency group of a pyproject.toml"),
    OPTION(SWITCH, pre, "pre", NULL, "Requests", CHOOSERS, "allow pre-releases"),
    OPTION(TEXT, locked, "locked", "FILE", "Requests", "install,plan,fetch",
           "take exactly the files pinned in this `wheelfit lock` file"),

    OPTION(TEXTS, index, "index", "FILE_OR_URL", "Sources", CHOOSERS ",inspect,index list",
           "a wheelfit JSON index (for a pip index, use --index-url); repeatable"),
    OPTION(TEXTS, key, "key", "MINISIGN_KEY", "Sources",
           COMPILERS ",inspect,index check,index list",
           "require this key's signature on each --index and shared cache entry"),
    OPTION(SWITCH, no_default_index, "no-default-index", NULL, "Sources", COMPILERS,
           "skip PyPI and the built-in publishers; use only the sources you name"),
    OPTION(SWITCH, no_index, "no-index", NULL, "Sources", COMPILERS,
           "use no package index or publisher, only --find-links and --index"),
    OPTION(TEXT, index_url, "index-url", "URL", "Sources", COMPILERS,
           "the package index, in place of PyPI; also -i"),
    OPTION(TEXTS, extra_index_url, "extra-index-url", "URL", "Sources", COMPILERS,
           "an additional package index; repeatable"),
    OPTION(TEXTS, find_links, "find-links", "LOCATION", "Sources", COMPILERS,
           "a folder or page of wheels and sdists; also -f"),
    OPTION(TEXT, index_strategy, "index-strategy", "NAME", "Sources", COMPILERS,
           "first-index, unsafe-first-match or unsafe-best-match, as in uv"),
    OPTION(TEXTS, trusted_host, "trusted-host", "HOST", "Sources", READERS ",throttle",
           "do not check this host's certificate"),
    OPTION(TEXT, cert, "cert", "FILE", "Sources", READERS ",throttle",
           "the CA certificates to trust"),
    OPTION(TEXT, client_cert, "client-cert", "FILE", "Sources", READERS ",throttle",
           "a client certificate and its key, in one PEM file"),
    OPTION(TEXT, keyring_provider, "keyring-provider", "NAME", "Sources", READERS ",throttle",
           "ask the keyring for logins: subprocess, import or disabled"),
    OPTION(NAMES, trust, "trust", "NAME", "Sources", CHOOSERS,
           "also take wheels from this publisher; see `wheelfit index list`"),
    OPTION(NAMES, only, "only", "NAME", "Sources", COMPILERS,
           "ask only these publishers; `pypi` is pip's index"),
    OPTION(TEXTS, mirror, "mirror", "OLD=NEW", "Sources", READERS ",throttle",
           "use a mirror: replace the start of each URL, OLD, with NEW"),
    OPTION(SWITCH, require_hashes, "require-hashes", NULL, "Sources", COMPILERS,
           "refuse any file that has no hash to be checked against"),
    OPTION(COUNT, timeout, "timeout", "SECONDS", "Sources", READERS ",throttle",
           "how long to wait for a silent server (default: 30)"),
    OPTION(SWITCH, refresh, "refresh", NULL, "Sources", CHOOSERS,
           "fetch the publishers' lists again, even if they are cached"),
    OPTION(SWITCH, offline, "offline", NULL, "Sources", READERS ",throttle",
           "use only the cache and local files"),

    OPTION(SWITCH, no_deps, "no-deps", NULL, "Install", "install,plan,fetch,lock,check,switch",
           "leave out the packages' dependencies"),
    OPTION(SWITCH, upgrade, "upgrade", NULL, "Install", "install,plan",
           "take a newer version even if the installed one fits"),
    OPTION(SWITCH, reinstall, "reinstall", NULL, "Install", "install,plan",
           "reinstall the named packages even if they fit"),
    OPTION(SWITCH, dry_run, "dry-run", NULL, "Install", "install,uninstall,switch",
           "show what would be done, and change nothing"),
    OPTION(SWITCH, newest_torch, "newest-torch", NULL, "Install", "install,plan,run",
           "if torch is missing, take the newest, even if that means compiling"),
    OPTION(TEXT, installer, "installer", "pip|uv", "Install", CHOOSERS,
           "the installer for ordinary packages (default: pip if installed)"),
    OPTION(TEXTS, installer_option, "installer-option", "NAME[=VALUE]", "Install",
           REQUESTERS ",check,switch", "an option of pip or uv, such as exclude-newer=2025-01-01"),
    OPTION(SWITCH, resolved, "resolved", NULL, "Install", "install,plan,fetch,build",
           "for tools: pip or uv has already chosen the versions"),
    OPTION(SWITCH, extensions_only, "extensions-only", NULL, "Install", "install,plan",
           "leave named packages that are not extensions to pip or uv"),
    OPTION(SWITCH, test, "test", NULL, "Install", "install,check,probe,switch",
           "import and smoke-test each package; in probe, test each GPU"),
    OPTION(CODES, allow, "allow", "CODE", "Install", READERS,
           "treat this problem code, such as gpu or glibc, as a warning"),
    OPTION(SWITCH, user, "user", NULL, "Install", "install,plan,check,uninstall,switch",
           "use the user's site-packages, as pip's --user does"),
    OPTION(TEXT, target, "target", "DIR", "Install", "install,plan,check,uninstall",
           "use this folder of packages, as pip's --target does"),
    OPTION(SWITCH, break_system_packages, "break-system-packages", NULL, "Install",
           "install,check,uninstall,switch", "install into an externally managed Python"),
    OPTION(SWITCH, yes, "yes", NULL, "Install", "uninstall",
           "do not ask for confirmation; also -y"),
    OPTION(SWITCH, for_packages, "for", NULL, "Install", "switch",
           "take the newest torch for which the named packages have wheels"),
    OPTION(SWITCH, fix, "fix", NULL, "Check", "check",
           "reinstall or recompile the packages that have a problem"),
    OPTION(SWITCH, deep, "deep", NULL, "Check", "check",
           "also check each file against its recorded hash"),

    OPTION(POLICY, build, "build", "auto|never|always", "Compile",
           "install,plan,fetch,lock,check,run,switch",
           "when to compile (default: auto, if no wheel fits; fetch: never)"),
    OPTION(NAMES, no_binary, "no-binary", "NAME,...", "Compile", CHOOSERS,
           "always compile these packages, or :all:"),
    OPTION(NAMES, only_binary, "only-binary", "NAME,...", "Compile", CHOOSERS,
           "never compile these packages, or :all:"),
    OPTION(TEXTS, config_settings, "config-settings", "KEY=VALUE", "Compile", REQUESTERS,
           "a setting for the named packages' build backends; also -C"),
    OPTION(SWITCH, no_build_isolation, "no-build-isolation", NULL, "Compile", "install,plan",
           "passed on to pip or uv; extensions always build against your torch"),
    OPTION(SIZE, memory, "memory", "SIZE", "Compile", COMPILERS,
           "the memory limit for compiling, such as 16G (default: what is free)"),
    OPTION(COUNT, jobs, "jobs", "N", "Compile", COMPILERS,
           "the most compilers to run at once (default: one per core); also -j"),
    OPTION(TEXT, toolkit, "toolkit", "PATH", "Compile", COMPILERS ",probe",
           "the CUDA or ROCm toolkit to use"),
    OPTION(TEXT, build_dir, "build-dir", "DIR", "Compile", CHOOSERS,
           "where to build (default: in the cache)"),
    OPTION(NAMES, without, "without", "FEATURE,...", "Compile", CHOOSERS,
           "compile without these features; see `wheelfit index list`"),
    OPTION(NAMES, keep, "keep", "KERNELS,...", "Compile", CHOOSERS,
           "compile only these attention kernels, such as hdim128,bf16"),
    OPTION(TEXTS, for_model, "for-model", "PATH", "Compile", CHOOSERS,
           "compile only what this model's config.json needs; repeatable"),
    OPTION(TEXT, variant, "variant", "NAME", "Compile", CHOOSERS,
           "which variant of the package to build; see `wheelfit index list`"),
    OPTION(SWITCH, no_repair, "no-repair", NULL, "Compile", COMPILERS,
           "do not repair code written for an older torch, CUDA or numpy"),
    OPTION(SWITCH, no_shortcuts, "no-shortcuts", NULL, "Compile", COMPILERS,
           "do not skip unused declarations or give nvcc extra threads"),
    OPTION(NAMES, ignore_pin, "ignore-pin", "NAME,...", "Compile", CHOOSERS,
           "ignore a source's upper version bounds on these packages, or :all:"),
    OPTION(SWITCH, slurm, "slurm", NULL, "Compile", "install,fetch,build,check,throttle,switch",
           "spread the compile over the nodes of this Slurm allocation"),

    OPTION(TEXT, shared_cache, "shared-cache", "LOCATION", "Sharing", COMPILERS,
           "reuse builds from this folder, or http, https or s3 URL"),
    OPTION(SWITCH, share, "share", NULL, "Sharing", COMPILERS,
           "upload what is compiled to the shared cache"),
    OPTION(TEXT, sign_key, "sign-key", "FILE", "Sharing", COMPILERS,
           "a minisign secret key to sign the uploads with"),

    OPTION(SIZE, max_size, "max-size", "SIZE", "Prune", "cache prune",
           "remove the least recently used entries, down to this size"),
    OPTION(COUNT, older_than, "older-than", "DAYS", "Prune", "cache prune",
           "remove entries unused for this long (default: 30 if no --max-size)"),
    OPTION(SWITCH, all, "all", NULL, "Prune", "cache prune", "remove every entry"),

    OPTION(SWITCH, brief, "brief", NULL, "Output", CHOOSERS,
           "in JSON, list only the nearest of the rejected files"),
    OPTION(TEXT, output, "output", "PATH", "Output", "fetch,build,lock,index build",
           "the folder or file to write; also -o"),
    OPTION(TEXT, format, "format", "NAME", "Output", "lock",
           "the lock's format: wheelfit (default), requirements, pylock or uv"),
    OPTION(TEXT, as_version, "as-version", "VERSION", "Output", "fetch,build",
           "give the wheel this version, which may differ only after the +"),
    OPTION(TEXT, cache_dir, "cache-dir", "DIR", "Output", NULL,
           WF_ON_WINDOWS ? "the cache folder (default: %LOCALAPPDATA%\\wheelfit)"
                         : "the cache folder (default: ~/.cache/wheelfit)"),
    OPTION(SWITCH, no_cache, "no-cache", NULL, "Output", NULL,
           "use a temporary cache that is deleted afterwards"),
};

const wheelfit_option *wheelfit_option_at(size_t index)
{
    return index < WF_COUNT(table) ? &table[index].shown : NULL;
}

static const char *const policies[] = {"auto", "never", "always"};

static bool applies(const wheelfit_option *option, const char *command)
{
    const char *list = option->commands;
    for (size_t length = strlen(command); list; list = wf_after(list, ","))
        if (strncmp(list, command, length) == 0 && (!list[length] || list[length] == ','))
            return true;
    return !option->commands;
}

static size_t place_of(const char *name)
{
    size_t i = 0;
    while (i < WF_COUNT(table) && !wf_equal(table[i].shown.name, name))
        i++;
    return i;
}

const wheelfit_option *wf_option_named(const char *name)
{
    return wheelfit_option_at(place_of(name));
}

bool wf_option_applies(const char *name, const char *command)
{
    return wf_option_named(name) && applies(wf_option_named(name), command);
}

static wf_strings values_of(wf_scope *s, const void *member, option_kind kind)
{
    wf_strings values = {0};
    if (kind >= TEXTS && kind <= CODES)
        return *(const wf_strings *)member;
    if (kind == TEXT)
        WF_ADD(s, &values, *(const char *const *)member);
    else if (kind == POLICY && *(const wf_build_policy *)member)
        WF_ADD(s, &values, policies[*(const wf_build_policy *)member - WF_BUILD_AUTO]);
    else if ((kind == SIZE || kind == COUNT) && *(const uint64_t *)member)
        WF_ADD(s, &values,
               wf_format(s, "%" PRIu64 "%s",
                         *(const uint64_t *)member / (kind == SIZE ? WF_MIB : 1),
                         kind == SIZE ? "M" : ""));
    return values;
}

bool wf_option_is_set(wf_scope *s, const wf_options *options, const char *name)
{
    size_t i = place_of(name);
    const void *member = (const char *)options + table[i].offset;
    return table[i].kind == SWITCH ? *(const bool *)member
                                   : values_of(s, member, table[i].kind).count > 0;
}

static const char *variable_for(wf_scope *s, const char *name, const char *value)
{
    char *word = wf_replace(s, name, "-", "_");
    for (char *c = word; *c; c++)
        if (*c >= 'a' && *c <= 'z')
            *c = (char)(*c - 'a' + 'A');
    return wf_format(s, "WHEELFIT_%s=%s", word, value);
}

static wf_strings flags_of(wf_scope *s, const wf_options *options, const char *command,
                           bool spares_variables)
{
    wf_strings flags = {0};
    for (size_t i = 0; i < WF_COUNT(table); i++) {
        const void *member = (const char *)options + table[i].offset;
        const char *flag = wf_format(s, "--%s", table[i].shown.name);
        wf_strings values = values_of(s, member, table[i].kind);
        const char *variable =
            wf_getenv(wf_copy_until(s, variable_for(s, table[i].shown.name, ""), "="));
        bool is_inherited =
            wf_equal(variable, table[i].kind == SWITCH ? "1" : wf_join(s, &values, " "));
        if (!applies(&table[i].shown, command) || (spares_variables && is_inherited))
            continue;
        if (table[i].kind == SWITCH && *(const bool *)member)
            WF_PUSH(s, &flags, flag);
        WF_EACH (value, values)
            WF_ADD(s, &flags, flag, *value);
    }
    return flags;
}

wf_strings wf_options_flags(wf_scope *s, const wf_options *options, const char *command)
{
    return flags_of(s, options, command, false);
}

wf_strings wf_options_typed_flags(wf_scope *s, const wf_options *options, const char *command)
{
    return flags_of(s, options, command, true);
}

const char *wf_command_with(wf_scope *s, const char *command, const wf_options *options,
                            const wf_strings *arguments)
{
    wf_options shown = *options;
    wf_strings words = {0};
    bool needs_dashes = WF_ANY(argument, *arguments, **argument == '-');
    shown.brief = false;
    WF_ADD(s, &words, "wheelfit", command);
    if (!needs_dashes)
        wf_strings_extend(s, &words, arguments->items);
    wf_strings_extend(s, &words, wf_options_typed_flags(s, &shown, command).items);
    WF_ADD(s, &words, needs_dashes ? "--" : NULL);
    if (needs_dashes)
        wf_strings_extend(s, &words, arguments->items);
    return wf_command_text(s, &words);
}

wf_strings wf_options_for_backend(wf_scope *s, const wf_options *given)
{
    /* Not --index or --key: what an index lists never reaches pip or uv. */
    wf_strings passed =
        wf_split(s,
                 "gpu driver-cuda host driver-timeout no-default-index no-index index-url "
                 "extra-index-url find-links trust only mirror require-hashes "
                 "index-strategy trusted-host cert client-cert keyring-provider "
                 "timeout refresh offline allow build memory jobs toolkit build-dir slurm "
                 "no-repair no-shortcuts cache-dir no-cache shared-cache share sign-key",
                 " ");
    wf_strings variables = {0};
    /* Paths are passed as URLs, since a space would split a variable's value in two. */
    wf_options options = *given;
    options.find_links = WF_TEXTS(s, each, given->find_links, wf_url_from_location(s, *each));
    for (size_t i = 0; i < WF_COUNT(table); i++) {
        const void *member = (const char *)&options + table[i].offset;
        wf_strings values = values_of(s, member, table[i].kind);
        if (table[i].kind == SWITCH && *(const bool *)member)
            WF_ADD(s, &values, "1");
        if (values.count && wf_strings_have(&passed, table[i].shown.name))
            WF_PUSH(s, &variables, variable_for(s, table[i].shown.name, wf_join(s, &values, " ")));
    }
    return variables;
}

static bool parse_policy(wf_build_policy *policy, const char *value)
{
    for (size_t i = 0; i < WF_COUNT(policies); i++)
        if (wf_equal(value, policies[i])) {
            *policy = (wf_build_policy)(WF_BUILD_AUTO + i);
            return true;
        }
    return false;
}

static bool parse_amount(uint64_t *amount, option_kind kind, const char *value)
{
    enum { LARGEST_COUNT = 100000 };
    uint64_t parsed = 0;
    bool is_valid = kind == SIZE ? wf_size_parse(&parsed, value) && parsed >= WF_MIB
                                 : wf_skip_number(&value, &parsed) && !*value && parsed > 0 &&
                                       parsed <= LARGEST_COUNT;
    if (is_valid)
        *amount = parsed;
    return is_valid;
}

static int add_names(wf_scope *s, wf_strings *list, option_kind kind, const char *value)
{
    wf_strings names = wf_split(s, wf_lower(s, value), "," WF_SPACES);
    if (kind == CODES)
        WF_TRY(wf_code_set_parse(s, &(wf_code_set){0}, &names));
    WF_EACH (name, names)
        wf_strings_add_once(s, list, *name);
    WF_SORT(*list, wf_by_string);
    return WHEELFIT_OK;
}

static bool parse_value(void *member, option_kind kind, const char *value)
{
    if (kind == SWITCH)
        return wf_switch_parse(member, value);
    return kind == POLICY ? parse_policy(member, value) : parse_amount(member, kind, value);
}

static int store(wf_scope *s, void *member, option_kind kind, const char *value)
{
    static const char *const forms[] = {[SWITCH] = "1 or 0",
                                        [SIZE] = "a size such as 16G or 1500M",
                                        [COUNT] = "a positive number",
                                        [POLICY] = "auto, never or always"};
    if (kind != SWITCH && !*value)
        return wf_fail(s, WHEELFIT_USAGE, "the value is empty");
    if (kind == NAMES || kind == CODES)
        return add_names(s, member, kind, value);
    if (kind == TEXT)
        *(const char **)member = wf_copy(s, value);
    else if (kind == TEXTS)
        WF_PUSH(s, (wf_strings *)member, wf_copy(s, value));
    else if (!parse_value(member, kind, value))
        return wf_fail(s, WHEELFIT_USAGE, "expected %s, not `%s`", forms[kind], value);
    return WHEELFIT_OK;
}

/* :all: clears the other option's names, so it goes first and leaves them as its exceptions. */
wf_format_options wf_options_formats(wf_scope *s, const wf_options *options)
{
    const wf_format_option sources = {&options->no_binary, false},
                           wheels = {&options->only_binary, true};
    bool has_wheels_first = wf_strings_have(wheels.names, WF_ALL_NAMES) &&
                            !wf_strings_have(sources.names, WF_ALL_NAMES);
    wf_format_options formats = {0};
    WF_PUSH(s, &formats, has_wheels_first ? wheels : sources);
    WF_PUSH(s, &formats, has_wheels_first ? sources : wheels);
    return formats;
}

int wf_options_set(wf_scope *s, wf_options *options, const char *name, const char *value)
{
    wf_strings names = {0};
    for (size_t i = 0; i < WF_COUNT(table); i++) {
        if (wf_equal(name, table[i].shown.name))
            return wf_about(s, wf_format(s, "--%s", name),
                            store(s, (char *)options + table[i].offset, table[i].kind, value));
        WF_PUSH(s, &names, table[i].shown.name);
    }
    const char *nearest = wf_nearest(&names, name);
    /* The suggestion is in the message, since setting an option gives no document with hints. */
    return wf_fail(s, WHEELFIT_USAGE, "there is no option --%s%s", name,
                   nearest ? wf_format(s, "; did you mean --%s?", nearest) : "");
}
