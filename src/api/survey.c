#include "api/survey.h"

#include "base/file.h"
#include "execute/gate.h"
#include "fit/judge.h"
#include "fit/tags.h"
#include "wheel/cache.h"

#define CONTRADICT(...) WF_PUSH(s, found, wf_format(s, __VA_ARGS__))

static void compare_tags(wf_scope *s, wf_strings *found, const wf_tags *tags,
                         const wf_libraries *libraries)
{
    bool has_own_python = false;
    const wf_library *foreign = NULL;
    WF_EACH (library, *libraries) {
        wf_verdict verdict = {0};
        wf_judge_tags(s, &verdict, tags, &(wf_host){.os = "linux", .arch = library->elf.arch});
        if (!wf_fits(&verdict) || wf_tags_are_pure(tags)) {
            CONTRADICT("its name says %s, and %s is for Linux on %s",
                       wf_join(s, &tags->platforms, " or "), library->name, library->elf.arch);
            return;
        }
        bool is_named = wf_strings_have(&tags->abis, library->python_abi);
        has_own_python |= is_named;
        foreign = library->python_abi && !is_named ? library : foreign;
    }
    if (foreign && !has_own_python)
        CONTRADICT("its name says %s, and %s is for %s", wf_join(s, &tags->abis, " or "),
                   foreign->name, foreign->python_abi);
}

/* sm_90 is a fair name for sm_90a. */
static bool has_code_for(const wf_targets *present, const wf_target *claimed)
{
    WF_EACH (code, *present)
        if (code->kind == WF_GFX ? wf_target_runs_on(code, claimed, NULL)
                                 : code->kind == claimed->kind && code->sm == claimed->sm)
            return true;
    return false;
}

static void compare_needs(wf_scope *s, wf_strings *found, const char *source,
                          const wf_needs *claimed, const wf_needs *read)
{
    static const char *const abis[] = {[WF_NO] = "the old C++ ABI", [WF_YES] = "the C++11 ABI"};
    if (claimed->cxx11_abi && read->cxx11_abi && claimed->cxx11_abi != read->cxx11_abi)
        CONTRADICT("%s says %s, and its binary uses %s", source, abis[claimed->cxx11_abi],
                   abis[read->cxx11_abi]);
    if (claimed->glibc && read->glibc && wf_version_compare(read->glibc, claimed->glibc) > 0)
        CONTRADICT("%s says glibc %s, and its binary needs %s", source, claimed->glibc->text,
                   read->glibc->text);

    wf_verdict stack = {0};
    if (read->stack.kind != WF_STACK_UNKNOWN)
        wf_judge_stack(s, &stack, &read->stack, &(wf_host){.torch.stack = claimed->stack});
    if (!wf_fits(&stack))
        CONTRADICT("%s says %s, and its binary is for %s", source,
                   wf_stack_text(s, &claimed->stack), wf_stack_text(s, &read->stack));

    wf_targets promised = wf_needs_targets(s, claimed), present = wf_needs_targets(s, read);
    WF_EACH (target, promised)
        if (read->gpu_code_known && !has_code_for(&present, target))
            CONTRADICT("%s says %s, and its binary has code for %s", source, target->name,
                       present.count ? wf_targets_text(s, &present) : "no GPU");
}

static int survey_wheel(wf_scope *s, wf_survey *survey, wf_job *job, const wf_store *store,
                        const wf_candidate *listed)
{
    wf_candidate *file = wf_catalog_adopt(s, job->catalog, listed->url);
    wf_needs named = file->needs;
    file->sha256 = listed->sha256;
    file->size = listed->size;
    wf_needs_overlay(&file->needs, &listed->needs);

    wf_wheel wheel;
    wf_reading reading;
    WF_TRY(wf_fetch_wheel(s, &wheel, job->net, store, file));
    WF_TRY(wf_gate_wheel(s, &reading, job, &(wf_role){0}, file, &wheel));
    survey->sha256 = wheel.sha256;
    survey->needs = reading.needs;
    wf_needs read = wf_libraries_needs(s, &reading.libraries);
    compare_tags(s, &survey->contradictions, file->file.tags, &reading.libraries);
    compare_needs(s, &survey->contradictions, "its name", &named, &read);
    compare_needs(s, &survey->contradictions, "the index", &listed->needs, &read);
    return WHEELFIT_OK;
}

int wf_survey_file(wf_scope *s, wf_survey *survey, wf_job *job, const wf_candidate *listed)
{
    wf_store apart = {0};
    wf_archive archive;
    *survey = (wf_survey){0};
    WF_TRY(wf_store_workspace(s, &apart.root, &job->store));
    if (listed->file.is_wheel) {
        WF_TRY(survey_wheel(s, survey, job, &apart, listed));
    } else {
        WF_TRY(wf_fetch_archive(s, &archive, job->net, &apart, listed));
        survey->sha256 = archive.sha256;
    }
    survey->size = wf_file_size(wf_store_path(s, &apart, "archives", survey->sha256));
    return WHEELFIT_OK;
}
