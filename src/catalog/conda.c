#include "catalog/conda.h"

#include "base/hash.h"
#include "net/url.h"

#include <inttypes.h>

/* A channel changes by the minute, so asking again means downloading it all again. */
enum { DAY = 24 * 3600, TRUSTED_FRESH = DAY, UNTRUSTED_FRESH = 7 * DAY };

static const char *const platforms[][2] = {{"linux-64", "x86_64"}, {"linux-aarch64", "aarch64"}};

/* Translates conda's name for a platform to the CPU's if `from` is 0, and back if it is 1. */
static const char *translate(const char *word, size_t from)
{
    for (size_t i = 0; i < WF_COUNT(platforms); i++)
        if (wf_equal(word, platforms[i][from]))
            return platforms[i][1 - from];
    return NULL;
}

/* A bare "2.4" is a prefix, and "<2.5.0a0" keeps out pre-releases as PEP 440's "<2.5.0" does. */
static const wf_specifier *read_range(wf_scope *s, const char *text)
{
    wf_strings clauses = wf_split(s, text, ",");
    WF_EACH (clause, clauses)
        if (wf_is_digit(**clause))
            *clause = wf_format(s, "==%s%s", *clause, wf_ends_with(*clause, ".*") ? "" : ".*");
        else if (**clause == '<' && wf_ends_with(*clause, ".0a0"))
            *clause = wf_copy_bytes(s, *clause, strlen(*clause) - strlen("a0"));
    return wf_specifier_parse(s, wf_join(s, &clauses, ","));
}

static const wf_version *lower_bound(wf_scope *s, const char *text)
{
    return *text == '<' ? NULL : wf_version_parse_start(s, text + strspn(text, ">="));
}

static const wf_tags *tags_for(wf_scope *s, const char *python, const char *abi,
                               const char *platform)
{
    return WF_MAKE(s, wf_tags, WF_STRINGS(s, python), WF_STRINGS(s, abi), WF_STRINGS(s, platform));
}

/* Reads a build string such as "*_cp313t". */
static const wf_tags *read_tags(wf_scope *s, const char *build, const char *arch)
{
    const char *digits = wf_after(build, "_cp");
    if (!arch || !digits || !wf_is_digit(*digits) || !wf_made_of(digits, WF_DIGITS "t"))
        return NULL;
    return tags_for(s, wf_format(s, "cp%s", wf_copy_while(s, digits, WF_DIGITS)),
                    wf_format(s, "cp%s", digits), wf_format(s, "linux_%s", arch));
}

typedef struct {
    const char *name, *range, *build; /* the last two may be NULL */
} dependency;

static const char *field_of(wf_scope *s, const char *brackets, const char *name)
{
    const char *pattern = "[[,] *%s *= *(\"[^\"]*\"|'[^']*'|[^],]*)";
    const char *value = wf_capture(s, brackets, wf_replace(s, pattern, "%s", name));
    return value ? wf_copy_until(s, value + strspn(value, "\"'"), "\"'") : NULL;
}

/* Reads `NAME RANGE BUILD`, and CEP 48's `NAME[version=RANGE,build=BUILD]`. */
static dependency read_dependency(wf_scope *s, const char *text)
{
    const char *brackets = strchr(text, '['), *words[3] = {0};
    wf_strings given = wf_split(s, wf_copy_until(s, text, "["), " ");
    for (size_t i = 0; i < WF_MIN(given.count, WF_COUNT(words)); i++)
        words[i] = given.items[i];
    if (!brackets)
        return (dependency){words[0], words[1], words[2]};
    /* Only conda can tell whether a condition holds. The binaries will show what is needed. */
    if (field_of(s, brackets, "when"))
        return (dependency){0};
    return (dependency){words[0], wf_either(words[1], field_of(s, brackets, "version")),
                        wf_either(words[2], field_of(s, brackets, "build"))};
}

wf_needs wf_conda_needs(wf_scope *s, const cJSON *record)
{
    wf_needs needs = {0};
    const wf_version *cuda = NULL;
    bool is_for_cpu = wf_after(wf_json_text(record, "build"), "cpu");
    WF_JSON_EACH (item, wf_json_get(record, "depends")) {
        dependency each = read_dependency(s, cJSON_IsString(item) ? item->valuestring : "");
        const char *name = each.name, *range = wf_either(each.range, "*"), *build = each.build;
        if (wf_equal(name, "pytorch") || wf_equal(name, "libtorch")) {
            const wf_specifier *torch = read_range(s, range);
            if (torch && !(needs.torch && strstr(needs.torch->text, torch->text)))
                needs.torch = wf_specifier_both(s, needs.torch, torch);
            is_for_cpu = is_for_cpu || wf_after(build, "cpu");
        } else if (wf_equal(name, "cuda-version") || wf_equal(name, "cudatoolkit")) {
            cuda = wf_version_newer(cuda, lower_bound(s, range));
        } else if (wf_equal(name, "__glibc")) {
            needs.glibc = wf_version_newer(needs.glibc, lower_bound(s, range));
        } else if (wf_equal(name, "python_abi") && !needs.tags) {
            needs.tags = read_tags(s, build, translate(wf_json_text(record, "subdir"), 0));
        }
    }
    if (cuda)
        needs.stack =
            (wf_stack){WF_STACK_CUDA, wf_version_parse(s, wf_version_minor_text(s, cuda))};
    else if (is_for_cpu)
        needs.stack.kind = WF_STACK_CPU;
    return needs;
}

static wf_candidate *candidate_for(wf_scope *s, const char *url, const char *filename)
{
    char *name = wf_copy(s, filename), *build = strrchr(name, '-');
    if (!build || !wf_ends_with(name, ".conda") || !wf_made_of(name, WF_NAME_CHARACTERS "+!"))
        return NULL;
    *build = '\0';
    char *version = strrchr(name, '-');
    if (!version)
        return NULL;
    *version++ = '\0';
    wf_filename file = {wf_name_normalize(s, name), wf_version_parse(s, version), .is_wheel = true};
    if (!wf_name_is_valid(name) || !file.version)
        return NULL;
    return WF_MAKE(s, wf_candidate, url, filename, file, .is_conda = true);
}

wf_candidate *wf_conda_adopt(wf_scope *s, const wf_publishers *publishers, const char *url)
{
    wf_candidate *file = candidate_for(s, url, wf_url_filename(s, url));
    if (!file)
        return NULL;
    WF_EACH (publisher, *publishers)
        WF_JSON_EACH (alias, publisher->aliases)
            if (wf_equal(alias->string, file->file.name) && cJSON_IsString(alias))
                file->file.name = alias->valuestring;
    file->file.tags = tags_for(s, "py3", "none", "any");
    file->publisher = "direct";
    return file;
}

/* A record for no one CPython, or whose version PEP 440 cannot spell, is skipped silently. */
static void add_record(wf_scope *s, wf_listing *listing, const char *folder, const cJSON *record)
{
    const char *filename = wf_copy(s, record->string);
    wf_candidate *file = candidate_for(s, wf_format(s, "%s/%s", folder, filename), filename);
    if (!file)
        return;
    file->needs = wf_conda_needs(s, record);
    if (!(file->file.tags = file->needs.tags))
        return;
    if (!(file->sha256 = wf_sha256_parse(s, wf_json_text(record, "sha256")))) {
        if (!listing->skipped++)
            listing->first_skipped = wf_format(s, "`%s` has no valid hash", filename);
        return;
    }
    file->file.name = listing->name;
    file->file.build = wf_format(s, "%" PRIu64, wf_json_count(record, "build_number"));
    file->size = wf_json_count(record, "size");
    file->publisher = listing->publisher;
    file->order = listing->order;
    WF_PUSH(s, &listing->found, file);
}

/* Beside builds for CUDA, one that names none is the build for the CPU. */
static void mark_cpu_builds(const wf_candidates *files)
{
    bool has_cuda = WF_ANY(file, *files, (*file)->needs.stack.kind == WF_STACK_CUDA);
    WF_EACH (file, *files)
        if (has_cuda && (*file)->needs.stack.kind == WF_STACK_UNKNOWN)
            (*file)->needs.stack.kind = WF_STACK_CPU;
}

int wf_conda_list(wf_scope *s, wf_listing *listing, bool *is_uncached, const wf_store *store,
                  const wf_publisher *publisher, const wf_host *host, bool is_trusted, bool refresh)
{
    const char *platform = translate(host->arch, 1);
    if (!platform)
        return WHEELFIT_OK;
    WF_EACH (channel, wf_publisher_listings(s, publisher, host)) {
        WF_SCOPE(scratch, s);
        const char *folder = wf_format(s, "%s/%s", *channel, platform), *extract;
        uint64_t fresh_for = is_trusted ? TRUSTED_FRESH : UNTRUSTED_FRESH;
        wf_repodata_request request = {wf_format(s, "%s/repodata.json.zst", folder),
                                       refresh ? 0 : fresh_for, !is_trusted};
        wf_conda_records records = {0};
        WF_TRY(wf_repodata_fetch(scratch, &extract, listing->net, store, &request));
        *is_uncached |= !extract;
        wf_repodata_find(scratch, &records, extract, listing->name);
        WF_JSON_EACH (alias, publisher->aliases)
            if (wf_equal(cJSON_GetStringValue(alias), listing->name))
                wf_repodata_find(scratch, &records, extract, alias->string);
        WF_EACH (record, records)
            add_record(s, listing, folder, *record);
        wf_listing_warn(s, listing, request.url);
    }
    mark_cpu_builds(&listing->found);
    return WHEELFIT_OK;
}
