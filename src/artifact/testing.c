#include "artifact/testing.h"

#include "base/file.h"
#include "fit/kernels.h"
#include "repair/rules.h"

/* Whether it was built for this torch minor, and nothing was overruled. */
static bool is_for_this_minor(const wf_inspection *inspection, const wf_torch *torch)
{
    const wf_needs *needs = &inspection->needs;
    return !inspection->verdict.overruled && needs->torch && wf_specifier_pin(needs->torch) &&
           (!needs->built_for_torch || !torch->version ||
            wf_version_shares(needs->built_for_torch, torch->version, 2));
}

/* Some packages refuse at import a torch of another CUDA minor. */
static bool is_for_this_torch(const wf_inspection *inspection, const wf_torch *torch)
{
    const wf_version *stack = inspection->needs.stack.version;
    return is_for_this_minor(inspection, torch) &&
           (!stack || stack->release.count < 2 || !torch->stack.version ||
            wf_version_shares(stack, torch->stack.version, 2));
}

/* Runs nothing if these bytes have passed on this torch, and what they used is still there. */
static int import_once(wf_scope *s, wf_import *import, const wf_job *job,
                       const wf_import_request *request, const char *identity)
{
    const wf_host *host = &job->host;
    /* version.py names torch's commit. */
    const char *folder = host->torch.folder;
    const char *torch = folder ? wf_file_peek_in(s, folder, "version.py") : NULL;
    const char *subject = wf_format(s, "%s %s %s %s", identity, host->python.abi,
                                    wf_join(s, &request->wanted, ","), torch ? torch : "");
    const cJSON *earlier = wf_store_recall(s, &job->store, "imports", subject);
    wf_strings used = {0};
    if (earlier && !job->options.test &&
        wf_json_read_texts(s, &used, earlier, "used") == WHEELFIT_OK &&
        wf_import_finds_all(s, &host->python, request->staged, &used))
        return WHEELFIT_OK;
    wf_note(s, "Importing %s", request->name);
    WF_TRY(wf_import_run(s, import, &host->python, request));
    if (import->outcome == WF_SMOKE_PASSED) {
        wf_json note = wf_json_new_document(s);
        wf_json_add_paths(note, "used", &import->used);
        wf_store_remember(note, &job->store, "imports", subject);
    }
    return WHEELFIT_OK;
}

static wf_import_request request_for(const wf_inspection *inspection, const char *name,
                                     const char *site)
{
    return (wf_import_request){
        .name = name,
        .site = site,
        .libraries = &inspection->libraries,
        .wanted = inspection->variant ? inspection->variant->imports : (wf_strings){0},
    };
}

static wf_requirements declared(wf_scope *s, const wf_choice *choice, const wf_job *job)
{
    wf_requirements all = {0};
    wf_metadata_requirements(s, &all, choice->evidence->inspection.metadata,
                             &job->host.python.markers, &choice->requirement.extras);
    return all;
}

/* Whether the user has accepted what made the import fail, by --allow or --no-deps. */
static bool is_excused(wf_scope *s, const wf_choice *choice, const wf_job *job,
                       const wf_host *preview)
{
    if (choice->evidence->inspection.verdict.overruled)
        return true;
    if (!job->options.no_deps)
        return false;
    wf_requirements requirements = declared(s, choice, job);
    wf_environment environment = wf_environment_read(s, preview);
    return wf_artifact_of(choice)->import.missing ||
           !wf_requirements_met(s, &environment, &requirements);
}

static const char *advise_install(wf_scope *s, const wf_choice *choice, const wf_job *job)
{
    const char *module = wf_artifact_of(choice)->import.missing,
               *project = wf_project_of_module(s, module);
    const char *command =
        wf_format(s, "%s install %s", wf_catalog_recipe(job->catalog, project) ? "wheelfit" : "pip",
                  wf_shell_quote(s, project));
    wf_requirements requirements = declared(s, choice, job);
    bool is_declared = wf_requirements_find(&requirements, project);
    if (is_declared && !job->options.no_deps)
        return wf_format(s, "it requires %s, and the installed one has no module %s", project,
                         module);
    return wf_format(s, "it imports %s%s: %s", module, is_declared ? "" : " without declaring it",
                     command);
}

static bool has_source(const wf_choice *choice)
{
    return choice->lookup &&
           WF_ANY(file, choice->lookup->files,
                  !(*file)->file.is_wheel && wf_candidate_is_of(*file, choice->version));
}

static void advise_replacement(wf_scope *s, wf_strings *hints, const wf_choice *choice,
                               const wf_job *job)
{
    wf_artifact_of(choice)->evidence.may_be_replaced = true;
    if (choice->action == WF_WHEEL && choice->evidence->inspection.libraries.count &&
        has_source(choice))
        WF_PUSH(s, hints, "to compile it for this torch, run this again with --build always");
    const char *message = wf_artifact_of(choice)->import.message;
    wf_rules rules = wf_rules_shown_by(s, message);
    const wf_rule *rule = WF_FIRST(each, rules, each->mends == WF_MENDS_PYTHON);
    if (rule && choice->action == WF_WHEEL)
        WF_PUSHF(s, hints, "it has %s; wheelfit repairs that only in what it compiles", rule->text);
    else if (rule && job->options.no_repair)
        WF_PUSHF(s, hints, "it has %s; leave out --no-repair", rule->text);
    else if (rule)
        WF_PUSHF(s, hints, "it has %s, in a form that wheelfit cannot repair", rule->text);
    else if (strstr(message, "AttributeError: module 'torch"))
        WF_PUSH(s, hints, "it is written for another torch, most likely an older one");
    WF_PUSH(s, hints, "--verbose shows the traceback, and --allow import installs it anyway");
}

static void judge_import(wf_scope *s, const wf_choice *choice, const wf_job *job,
                         const wf_host *preview)
{
    wf_import *import = &wf_artifact_of(choice)->import;
    wf_evidence *evidence = &wf_artifact_of(choice)->evidence;
    wf_verdict *verdict = &evidence->tested;
    if (import->outcome == WF_SMOKE_FAILED && is_excused(s, choice, job, preview))
        import->outcome = WF_SMOKE_INCONCLUSIVE;
    if (import->outcome == WF_SMOKE_INCONCLUSIVE)
        wf_doubt(s, verdict, WF_CODE_IMPORT, "its import is unconfirmed: %s", import->message);
    else
        wf_refuse(s, verdict, WF_CODE_IMPORT, "%s does not import on torch %s: %s",
                  choice->version->text, wf_version_text(job->host.torch.version), import->message);
    if (import->missing)
        WF_PUSH(s, &evidence->advice, advise_install(s, choice, job));
    else if (!wf_fits(verdict))
        advise_replacement(s, &evidence->advice, choice, job);
}

bool wf_needs_import(const wf_choice *choice, const wf_job *job)
{
    /* An editable install has nothing to stage, and plain Python is not ours to judge. */
    if (choice->file->editable ||
        (choice->file->is_plain && !choice->evidence->inspection.libraries.count &&
         !job->options.test))
        return false;
    return job->options.test || job->before_switch || choice->action == WF_BUILD ||
           !is_for_this_torch(&choice->evidence->inspection, &job->host.torch);
}

static int import_test(wf_scope *s, const wf_choice *choice, const wf_job *job,
                       const wf_staged *staged)
{
    wf_artifact *artifact = wf_artifact_of(choice);
    wf_import *import = &artifact->import;
    if (!wf_needs_import(choice, job) || import->outcome == WF_SMOKE_PASSED)
        return WHEELFIT_OK;
    const char *site = staged->preview->python.scheme.platlib;
    wf_import_request request =
        request_for(&artifact->evidence.inspection, choice->package->name, site);
    request.staged = site;
    request.entries = staged->entries;
    WF_TRY(import_once(s, import, job, &request, artifact->wheel.sha256));
    if (staged->is_rehearsal && import->message &&
        (import->missing || import->outcome != WF_SMOKE_FAILED ||
         is_excused(s, choice, job, staged->preview) ||
         choice->verdict.allowed & 1u << WF_CODE_IMPORT))
        *import = (wf_import){0};
    if (import->message)
        judge_import(s, choice, job, staged->preview);
    return wf_check_cancel(s);
}

static const char *smoke_test_of(const wf_choice *choice)
{
    const wf_variant *variant = choice->evidence->inspection.variant;
    return variant ? variant->smoke_test : NULL;
}

static int needs_smoke_test(wf_scope *s, bool *is_due, const wf_choice *choice, const wf_job *job)
{
    const wf_inspection *inspection = &choice->evidence->inspection;
    bool has_something =
        !choice->file->editable && (smoke_test_of(choice) || inspection->libraries.count);
    *is_due = has_something && job->options.test;
    if (has_something && !*is_due &&
        (choice->action == WF_BUILD || !is_for_this_minor(inspection, &job->host.torch) ||
         wf_findings_have(&choice->verdict.warnings, WF_CODE_GPU)))
        return wf_job_has_own_gpu(s, is_due, job);
    return WHEELFIT_OK;
}

int wf_needs_test(wf_scope *s, bool *is_due, const wf_choice *choice, const wf_job *job)
{
    *is_due = wf_needs_import(choice, job);
    return *is_due ? WHEELFIT_OK : needs_smoke_test(s, is_due, choice, job);
}

static int smoke_test(wf_scope *s, const wf_choice *choice, const wf_job *job, const char *site)
{
    const wf_inspection *inspection = &choice->evidence->inspection;
    wf_smoke *smoke = &wf_artifact_of(choice)->smoke;
    wf_verdict *verdict = &wf_artifact_of(choice)->evidence.tested;
    const char *test = smoke_test_of(choice);
    bool is_due;
    if (!test && job->options.test)
        wf_verdict_skip(s, verdict, WF_CODE_SMOKE_TEST, "it has no recipe with a smoke test");
    WF_TRY(needs_smoke_test(s, &is_due, choice, job));
    if (!is_due)
        return WHEELFIT_OK;
    wf_note(s, "Testing %s", choice->package->name);
    wf_json given = wf_json_new(s);
    wf_json_add_texts(given, "without", &inspection->build.without);
    if (test)
        test = wf_format(s, "globals().update(%s)\n%s", wf_json_print_line(given), test);
    WF_TRY(wf_smoke_run(s, smoke, &job->host.python, site, &inspection->libraries, test,
                        &choice->package->criteria.gpus));
    if (smoke->outcome == WF_SMOKE_FAILED && strstr(smoke->message, WF_CALL_NEEDS))
        *smoke = (wf_smoke){WF_SMOKE_INCONCLUSIVE, "it calls a kernel that was left out"};
    if (smoke->outcome == WF_SMOKE_INCONCLUSIVE)
        wf_doubt(s, verdict, WF_CODE_SMOKE_TEST, "the smoke test was inconclusive: %s",
                 smoke->message);
    if (smoke->outcome == WF_SMOKE_FAILED)
        wf_refuse(s, verdict, WF_CODE_SMOKE_TEST,
                  "%s failed its smoke test, and was not installed: %s", choice->version->text,
                  smoke->message);
    return WHEELFIT_OK;
}

int wf_try_staged(wf_scope *s, const wf_choice *choice, const wf_job *job, const wf_staged *staged)
{
    wf_artifact *artifact = wf_artifact_of(choice);
    artifact->evidence.tested = (wf_verdict){.allowed = choice->verdict.allowed};
    WF_TRY(import_test(s, choice, job, staged));
    if (artifact->import.is_unusable && job->options.test)
        wf_verdict_skip(s, &artifact->evidence.tested, WF_CODE_SMOKE_TEST, "it did not import");
    if (artifact->import.is_unusable || staged->is_rehearsal)
        return WHEELFIT_OK;
    return smoke_test(s, choice, job, staged->preview->python.scheme.platlib);
}

int wf_try_installed(wf_scope *s, wf_import *import, wf_inspection *inspection, const wf_job *job,
                     const wf_dist *dist)
{
    const cJSON *receipt = wf_dist_receipt(s, dist);
    const char *torch = wf_version_text(job->host.torch.version);
    bool is_known_good = is_for_this_torch(inspection, &job->host.torch) ||
                         wf_equal(wf_json_text(receipt, "torch"), torch);
    *import = (wf_import){0};
    if ((is_known_good && !job->options.test) || wf_dist_editable_folder(s, dist))
        return WHEELFIT_OK;
    wf_import_request request = request_for(inspection, dist->name, dist->site);
    wf_contents contents = wf_dist_contents(s, dist);
    WF_EACH (name, contents.names)
        if (wf_path_is_confined(*name))
            wf_strings_add_once(s, &request.entries, wf_copy_until(s, *name, "/"));
    if (!request.entries.count)
        return WHEELFIT_OK;
    WF_TRY(import_once(s, import, job, &request, wf_dist_info(s, dist, "RECORD")));
    if (import->outcome == WF_SMOKE_FAILED && !import->missing && !inspection->verdict.overruled)
        wf_refuse(s, &inspection->verdict, WF_CODE_IMPORT, "%s", import->message);
    else if (import->message)
        wf_doubt(s, &inspection->verdict, WF_CODE_IMPORT, "%s", import->message);
    return WHEELFIT_OK;
}

/* Returns the variant that compiles the kernels for this torch, or NULL. */
static const wf_variant *compiling_variant(const wf_recipe *recipe, const wf_host *host,
                                           const wf_version *version)
{
    if (recipe)
        WF_EACH (variant, recipe->variants)
            if (variant->compiles && variant->stack == host->torch.stack.kind &&
                wf_specifier_allows(variant->versions, version))
                return variant;
    return NULL;
}

const char *wf_first_use_hint(wf_scope *s, const wf_inspection *inspection, const wf_job *job,
                              const char *name, const wf_version *version)
{
    const wf_recipe *recipe = wf_catalog_recipe(job->catalog, name);
    const wf_variant *variant = compiling_variant(recipe, &job->host, version);
    bool is_futile = variant ? wf_equal(variant->name, inspection->build.variant)
                             : recipe || inspection->build.exists;
    if (is_futile)
        return "its build leaves them out too; to compile them within a memory limit, run its "
               "first use under `wheelfit run --`";
    wf_targets gpus = wf_host_targets(s, &job->host);
    wf_strings names = wf_targets_names(s, &gpus);
    const char *example = job->host.torch.stack.kind == WF_STACK_ROCM ? "gfx942" : "sm_90";
    const char *gpu = "";
    if (!gpus.count || job->options.gpu || job->options.host)
        gpu = wf_format(s, " --gpu %s", gpus.count ? wf_join(s, &names, ",") : example);
    return wf_format(
        s, "compile them now%s: wheelfit install %s==%s --build always%s%s",
        gpus.count ? "" : ", naming your own GPU", name, wf_version_public_text(s, version),
        variant && recipe->variants.count > 1 ? wf_format(s, " --variant %s", variant->name) : "",
        gpu);
}
