/* A toolkit for a machine that has none to suit its torch; index/toolkits.json says from where. */
#include "artifact/compilers.h"
#include "base/embedded.h"
#include "base/path.h"
#include "base/units.h"
#include "fit/judge.h"
#include "store/store.h"
#include "toolchain/toolchain.h"
#include "wheel/cache.h"

typedef struct {
    const wf_job *job;
    const wf_variant *variant;
    const wf_targets *gpus;
    const wf_version *minor;   /* of CUDA: torch's, unless that is too old */
    wf_cuda_libraries missing; /* beside torch */
} wanted;

static bool would_suit(wf_scope *s, const wanted *want, const wf_version *version)
{
    wf_host host = want->job->host;
    wf_verdict verdict = {0};
    host.toolkits = (wf_toolkits){.items = &(wf_toolkit){{WF_STACK_CUDA, version}, ""}, .count = 1};
    return wf_judge_toolkits(s, &verdict, &host, want->variant, want->gpus).count;
}

static int list_wheels(wf_scope *s, wf_candidates *wheels, const wf_job *job, const char *name)
{
    wf_lookup lookup;
    WF_TRY(wf_catalog_find(s, &lookup, job->catalog, name, NULL));
    *wheels = (wf_candidates){0};
    WF_EACH (item, lookup.files) {
        wf_candidate *file = *item;
        wf_verdict verdict = {0};
        if (!file->file.is_wheel || file->yanked || wf_version_is_prerelease(file->file.version) ||
            (job->options.require_hashes && !file->sha256))
            continue;
        wf_judge_tags(s, &verdict, file->file.tags, &job->host);
        bool is_usable = wf_fits(&verdict);
        if (is_usable)
            WF_TRY(wf_job_permits(s, &is_usable, job, file));
        if (is_usable)
            WF_PUSH(s, wheels, file);
    }
    if (!wheels->count && lookup.unreachable.count)
        return wf_fail(s, WHEELFIT_NETWORK,
                       "no installed toolkit suits torch and the GPU, and none can be fetched: %s",
                       lookup.unreachable.items[0]->message);
    return WHEELFIT_OK;
}

/* Of that major, the newest of the nearest minor; an older minor asks less of torch's runtime. */
static wf_candidate *nearest(const wf_candidates *wheels, const wf_version *to)
{
    wf_candidate *best = NULL;
    uint64_t least = UINT64_MAX, own = wf_version_part(to, 1);
    WF_EACH (file, *wheels) {
        const wf_version *version = (*file)->file.version;
        uint64_t minor = wf_version_part(version, 1), distance = minor <= own ? own - minor : minor;
        if (wf_version_shares(version, to, 1) &&
            (distance < least ||
             (best && distance == least && wf_version_compare(version, best->file.version) > 0))) {
            best = *file;
            least = distance;
        }
    }
    return best;
}

static int add_pinned(wf_scope *s, wf_candidates *wheels, const wf_job *job,
                      const wf_requirement *pin)
{
    wf_candidates listed;
    WF_TRY(list_wheels(s, &listed, job, pin->name));
    WF_KEEP_IF(file, listed, wf_specifier_allows(pin->specifier, (*file)->file.version));
    wf_candidates_sort(s, &listed, &job->host);
    if (listed.count)
        WF_PUSH(s, wheels, listed.items[0]);
    return WHEELFIT_OK;
}

/*
 * Each library has version numbers of its own, which the package `pins` ties to CUDA's. One that
 * the index lacks is left out, since most builds never include it.
 */
static int add_libraries(wf_scope *s, wf_candidates *wheels, const wanted *want, const char *pins,
                         const wf_version *cuda)
{
    const char *metadata = NULL;
    wf_candidates listed = {0};
    if (want->missing.count)
        WF_TRY(list_wheels(s, &listed, want->job, pins));
    const wf_candidate *file = nearest(&listed, cuda);
    if (file)
        WF_TRY(wf_wheel_fetch_metadata(s, &metadata, want->job->net, file));
    WF_EACH (library, want->missing) {
        wf_requirements pinned = {0};
        WF_TRY(wf_metadata_requirements(s, &pinned, metadata, &want->job->host.python.markers,
                                        WF_ONLY(wf_strings, library->extra)));
        WF_EACH (pin, pinned)
            if (wf_equal(pin->name, library->wheel))
                WF_TRY(add_pinned(s, wheels, want->job, pin));
    }
    return WHEELFIT_OK;
}

/* The first package is the compiler, and decides the others' version. */
static int plan_wheels(wf_scope *s, wf_toolkit_supply *supply, const wanted *want,
                       const wf_strings *names, const char *pins)
{
    const wf_version *version = want->minor;
    bool is_size_known = true;
    WF_EACH (name, *names) {
        wf_candidates listed;
        WF_TRY(list_wheels(s, &listed, want->job, *name));
        WF_KEEP_IF(file, listed,
                   name != names->items || would_suit(s, want, (*file)->file.version));
        wf_candidate *wheel = nearest(&listed, version);
        if (!wheel) {
            supply->hint =
                wf_format(s, "no toolkit can be fetched: the index has no %s that suits", *name);
            return WHEELFIT_OK;
        }
        if (name == names->items)
            version = wf_version_parse(s, wf_version_minor_text(s, wheel->file.version));
        WF_PUSH(s, &supply->wheels, wheel);
    }
    WF_TRY(add_libraries(s, &supply->wheels, want, pins, version));
    WF_EACH (wheel, supply->wheels) {
        supply->size += (*wheel)->size;
        is_size_known &= (*wheel)->size > 0;
    }
    supply->version = version;
    supply->size = is_size_known ? supply->size : 0;
    supply->hint = wf_format(s,
                             "no installed toolkit suits torch and the GPU, so NVIDIA's wheels of "
                             "nvcc %s go into the cache (%s)",
                             version->text,
                             supply->size ? wf_size_text(s, supply->size)
                                          : "the index does not say how large");
    return WHEELFIT_OK;
}

static const char *by_hand(wf_scope *s, const wanted *want, const wf_strings *arguments)
{
    const char *folder = wf_format(s, "~/cuda-%s", want->minor->text);
    return wf_format(s, "get one with `conda create --prefix %s %s`, then pass --toolkit %s",
                     folder, wf_join(s, arguments, " "), folder);
}

static void plan_conda(wf_scope *s, wf_toolkit_supply *supply, const wanted *want,
                       const wf_strings *packages)
{
    static const char *const programs[] = {"micromamba", "mamba", "conda"};
    wf_strings arguments = {0};
    const char *program = NULL;
    for (size_t i = 0; !program && i < WF_COUNT(programs); i++)
        program = wf_path_find_program(s, programs[i]);
    WF_ADD(s, &arguments, "--override-channels", "-c", "conda-forge");
    wf_strings_extend(s, &arguments, packages->items);
    WF_EACH (library, want->missing)
        WF_PUSH(s, &arguments, library->conda);
    if (!program) {
        supply->hint = by_hand(s, want, &arguments);
        return;
    }
    WF_ADD(s, &supply->conda_command, program, "create", "--yes", "--quiet");
    wf_strings_extend(s, &supply->conda_command, arguments.items);
    supply->version = want->minor;
    supply->hint = wf_format(s,
                             "no installed toolkit suits torch and the GPU, so %s puts "
                             "conda-forge's nvcc %s into the cache",
                             wf_path_name(program), want->minor->text);
}

/* The package or the GPU may need a newer nvcc than torch was built with. */
static void step_up(wf_scope *s, wanted *want, const cJSON *minors)
{
    WF_JSON_EACH (item, minors) {
        const wf_version *later = wf_version_parse(s, cJSON_GetStringValue(item));
        if (later && wf_version_compare(later, want->minor) > 0 &&
            !would_suit(s, want, want->minor))
            want->minor = later;
    }
}

static int plan_from(wf_scope *s, wf_toolkit_supply *supply, wanted *want, const cJSON *source)
{
    const wf_specifier *serves = NULL;
    wf_strings packages = {0};
    WF_TRY(wf_read_specifier(s, &serves, source, "cuda"));
    if (!serves || !wf_specifier_allows(serves, want->minor))
        return WHEELFIT_OK;
    WF_TRY(wf_json_read_texts(s, &packages, source, "packages"));
    step_up(s, want, wf_json_get(source, "later_minors"));
    WF_EACH (package, packages)
        *package = wf_replace(s, *package, "{minor}", want->minor->text);
    if (wf_equal(source->string, "wheels"))
        return plan_wheels(s, supply, want, &packages, wf_json_text(source, "pins"));
    if (!would_suit(s, want, want->minor))
        return WHEELFIT_OK;
    if (wf_equal(source->string, "conda"))
        plan_conda(s, supply, want, &packages);
    else
        supply->hint = by_hand(s, want, &packages);
    return WHEELFIT_OK;
}

int wf_toolkit_supply_plan(wf_scope *s, wf_toolkit_supply *supply, const wf_job *job,
                           const wf_variant *variant, const wf_targets *gpus)
{
    const wf_options *options = &job->options;
    const wf_stack *torch = &job->host.torch.stack;
    *supply = (wf_toolkit_supply){0};
    if (torch->kind != WF_STACK_CUDA || !torch->version || options->toolkit || options->offline ||
        options->no_default_index)
        return WHEELFIT_OK;
    /* Before CUDA 13, a Jetson's toolkit is JetPack's alone. */
    WF_EACH (gpu, *gpus)
        if (wf_target_is_tegra(gpu) && wf_version_part(torch->version, 0) < 13)
            return WHEELFIT_OK;
    wanted want = {job, variant, gpus,
                   wf_version_parse(s, wf_version_minor_text(s, torch->version)),
                   wf_cuda_libraries_find(s, &job->host.torch)};
    WF_KEEP_IF(library, want.missing, !library->folder);
    WF_JSON_EACH (source, wf_json_peek_text(s, wf_embedded_text("index/toolkits.json")))
        if (cJSON_IsObject(source))
            WF_TRY(plan_from(s, supply, &want, source));
    return WHEELFIT_OK;
}

static int fetch(wf_scope *s, wf_toolkit *toolkit, const wf_toolkit_supply *supply,
                 const wf_job *job)
{
    *toolkit = (wf_toolkit){.stack = {WF_STACK_CUDA, supply->version}};
    wf_store plain = wf_store_by_plain_path(s, &job->store);
    if (supply->conda_command.count)
        return wf_cuda_home_from_conda(s, &toolkit->path, &plain, &supply->conda_command,
                                       &job->host);
    wf_wheels wheels = {0};
    WF_TRY(wf_prefetch_wheels(s, job->net, &job->store, &supply->wheels));
    WF_EACH (file, supply->wheels) {
        wf_wheel wheel;
        WF_TRY(wf_fetch_wheel(s, &wheel, job->net, &job->store, *file));
        WF_PUSH(s, &wheels, wheel);
    }
    return wf_cuda_home_from_wheels(s, &toolkit->path, &plain, &wheels, &job->host);
}

int wf_toolchain_obtain(wf_scope *s, wf_toolchain *toolchain, wf_code *cause,
                        wf_toolkit_supply *supply, const wf_job *job, const wf_toolkits *installed,
                        const wf_variant *variant, const wf_targets *gpus)
{
    *cause = WF_CODE_TOOLKIT;
    if (!supply->version) {
        int status =
            wf_toolchain_choose(s, toolchain, cause, &job->host, installed, gpus, &job->store);
        if (status != WHEELFIT_MISFIT || *cause != WF_CODE_TOOLKIT)
            return status;
        const wf_error *error = wf_error_save(s);
        if (wf_toolkit_supply_plan(s, supply, job, variant, gpus) != WHEELFIT_OK ||
            !supply->version)
            return wf_fail_with(s, WHEELFIT_MISFIT, error);
        wf_note(s, "%s", supply->hint);
    }
    wf_toolkits fetched = {.items = WF_NEW(s, wf_toolkit), .count = 1};
    WF_TRY(fetch(s, fetched.items, supply, job));
    return wf_toolchain_choose(s, toolchain, cause, &job->host, &fetched, gpus, &job->store);
}
