#include "ops/agenda.h"

#include "ops/lock_file.h"
#include "ops/request.h"
#include "ops/wishes.h"

/* A file's lines are ours only if they name a package that pip cannot be left to find. */
static int assign(wf_scope *s, wf_agenda *agenda, const wf_wishes *wishes, const wf_wish *wish)
{
    wf_job *job = agenda->job;
    const char *name = NULL;
    if (wish->line && *wish->subject)
        WF_TRY(wf_request_name(s, &name, job, wish->subject));
    bool is_ours = !wish->line || (name && wf_strings_have(wf_catalog_names(job->catalog), name) &&
                                   !wf_environment_holds(&job->environment, name));
    const wf_recipe *recipe = name ? wf_catalog_recipe(job->catalog, name) : NULL;
    bool decides_torch = wf_equal(name, "torch") ||
                         (recipe && recipe->pins_torch && job->host.torch.installed == WF_NO);
    if (!is_ours || decides_torch)
        WF_PUSH(s, &agenda->other_lines, wish->line);
    if (decides_torch)
        WF_PUSH(s, &agenda->torch_lines, wish->line);
    if (!is_ours)
        return WHEELFIT_OK;

    wf_choice *choice;
    if (wishes->are_hashed && !wish->hashes.count)
        return wf_fail(s, WHEELFIT_USAGE,
                       "%s needs a --hash=sha256:..., since other lines have one",
                       name ? name : wish->subject);
    WF_TRY(wf_requests_parse(s, &choice, &agenda->choices, job, wish->subject));
    if (choice)
        wf_strings_extend(s, &choice->hashes, wish->hashes.items);
    return WHEELFIT_OK;
}

/* Dependencies that come later must not undo what the file's own lines say. */
static int gather_constraints(wf_scope *s, wf_job *job, const wf_wishes *wishes)
{
    wf_strings texts = wishes->constraints;
    WF_EACH (wish, wishes->all)
        if (wish->line &&
            wf_requirement_parse(s, &(wf_requirement){0}, wish->subject) == WHEELFIT_OK)
            WF_PUSH(s, &texts, wish->subject);
    return wf_requirements_select(s, &job->installer.constraints, &texts, &job->host.python.markers,
                                  NULL);
}

/* A slip in --without or --variant must not pass for a wish that was granted. */
static int check_offered(wf_scope *s, const wf_choices *choices, const wf_options *options)
{
    wf_strings features = {0}, variants = {0};
    WF_EACH (choice, *choices)
        if ((*choice)->role.recipe)
            wf_recipe_list_offers(s, &variants, &features, (*choice)->role.recipe);
    WF_EACH (name, options->without)
        if (!wf_strings_have(&features, *name))
            return wf_fail(s, WHEELFIT_USAGE,
                           "--without: `%s` is not a feature; the recipe offers %s", *name,
                           features.count ? wf_join(s, &features, ", ") : "none");
    if (options->variant && !wf_strings_have(&variants, options->variant))
        return wf_fail(s, WHEELFIT_USAGE, "--variant: there is no `%s`; the recipe offers %s",
                       options->variant, variants.count ? wf_join(s, &variants, ", ") : "none");
    return WHEELFIT_OK;
}

int wf_agenda_open(wf_scope *s, wf_agenda *agenda, const wf_call *call, wf_probe_settings how)
{
    wf_wishes wishes;
    *agenda = (wf_agenda){0};
    WF_TRY(wf_wishes_read(s, &wishes, call));
    wf_call with_files = *call;
    with_files.options = &wishes.options;
    WF_TRY(wf_job_open(s, &agenda->job, &with_files, how));
    wf_job *job = agenda->job;
    job->installer.adds_nothing = wishes.are_hashed;
    WF_TRY(gather_constraints(s, job, &wishes));
    if (job->options.locked)
        WF_TRY(wf_lock_read(s, &agenda->choices, job, job->options.locked));
    WF_EACH (wish, wishes.all) {
        int status = assign(s, agenda, &wishes, wish);
        WF_TRY(wish->place ? wf_about(s, wish->place, status) : status);
    }
    job->will_have_torch = agenda->torch_lines.count;
    if (!agenda->choices.count && agenda->other_lines.count)
        wf_note(s, "None of the requirements is a torch extension that wheelfit knows");
    return check_offered(s, &agenda->choices, &job->options);
}
