/*
 * The extensions that a lock or a fetch reaches through plain packages, and the versions that those
 * allow. The commands may be for another machine, where no dry run could show that. So the plain
 * packages are first planned too, in a request of their own, and then left out again.
 */
#include "artifact/artifact.h"
#include "artifact/source.h"
#include "driver/planning.h"
#include "request/location.h"

typedef struct {
    wf_draft whole;
    wf_planner *planner;
    wf_strings parts;  /* patterns for those of torch */
    wf_strings seen;   /* requirements */
    wf_strings plain;  /* the planned packages that are no extensions */
    wf_strings unread; /* the packages of which nothing could be learnt */
} search;

static void add_dependency(wf_scope *s, wf_plan_request *request, wf_requirement requirement,
                           const wf_candidate *file)
{
    WF_PUSH(s, &request->roots,
            (wf_root){requirement, file, .without = request->without, .is_dependency = true});
}

static bool is_known(const wf_draft *draft, const char *name)
{
    return wf_catalog_knows(draft->job->catalog, name) ||
           wf_strings_have(&draft->request->extensions, name);
}

/* With no dependencies, or with a hashed line for each, nothing is left to resolve. */
static bool is_closed(const wf_plan_request *request)
{
    return request->no_deps || request->is_hashed;
}

static int find_named(wf_scope *s, const wf_candidate **file, const wf_draft *draft,
                      wf_requirement *requirement)
{
    const wf_requirement *located =
        wf_requirements_find(&draft->request->locations, requirement->name);
    wf_candidate *named = NULL;
    if (located && !requirement->url)
        requirement->url = located->url;
    if (requirement->url)
        WF_TRY(wf_adopt_location(s, &named, draft->job, requirement->url, requirement->name));
    *file = named;
    return WHEELFIT_OK;
}

static int visit(wf_scope *s, search *self, wf_requirement requirement, const wf_candidate *named,
                 bool needs_root);

/* A plain source is not planned, since that would build it. What it requires must hold even so. */
static int visit_source(wf_scope *s, search *self, const wf_requirement *requirement,
                        const wf_candidate *file)
{
    const wf_plan_request *request = self->whole.request;
    wf_unpacked_source *unpacked;
    wf_requirements next = {0};
    WF_TRY(wf_unpack_source(&unpacked, self->whole.job, file));
    const char *metadata = wf_policy_metadata(&request->policy, requirement->name,
                                              file->file.version, unpacked->project.metadata);
    if (!metadata)
        wf_strings_add_once(s, &self->unread, requirement->name);
    WF_TRY(wf_metadata_requirements(s, &next, metadata, &request->host->python.markers,
                                    &requirement->extras));
    WF_EACH (each, next)
        WF_TRY(visit(s, self, *each, NULL, true));
    return WHEELFIT_OK;
}

/* Looks at a package that is not known yet, and sets `is_planned` if the solver is to plan it. */
static int examine(wf_scope *s, bool *is_planned, search *self, const wf_requirement *requirement,
                   const wf_candidate *file)
{
    wf_draft *whole = &self->whole;
    const char *name = requirement->name;
    wf_lookup lookup = {0};
    if (!file)
        WF_TRY(wf_find_likeliest(s, &file, &lookup, whole->job, whole->request, requirement));
    if (!file && lookup.unreachable.count)
        return wf_fail_with(s, WHEELFIT_NETWORK, lookup.unreachable.items[0]);
    if (!file && !lookup.files.count) {
        wf_strings_add_once(s, &self->unread, name);
        return WHEELFIT_OK;
    }
    if (file)
        WF_TRY(wf_file_is_extension(s, is_planned, whole->job, whole->request, file));
    if (*is_planned || is_closed(whole->request))
        return WHEELFIT_OK;
    if (file && !file->file.is_wheel)
        return visit_source(s, self, requirement, file);
    /* If no version will do, the solver will go back, or say why. */
    WF_PUSH(s, &self->plain, name);
    *is_planned = true;
    return WHEELFIT_OK;
}

/* Follows one requirement. `needs_root` is set if no line or planned package asks for it. */
static int visit(wf_scope *s, search *self, wf_requirement requirement, const wf_candidate *named,
                 bool needs_root)
{
    wf_draft *whole = &self->whole;
    const char *name = requirement.name,
               *text = wf_format(s, "%s %d", wf_requirement_text(s, &requirement), needs_root);
    if (wf_strings_have(&self->seen, text) || wf_strings_match(&self->parts, name) ||
        !wf_policy_amend(&whole->request->policy, &requirement))
        return WHEELFIT_OK;
    WF_PUSH(s, &self->seen, text);
    if (!named)
        WF_TRY(find_named(s, &named, whole, &requirement));
    bool was_known = is_known(whole, name), is_planned = was_known;
    if (!was_known)
        WF_TRY(wf_concerning(s, name, examine(s, &is_planned, self, &requirement, named)));
    if (is_planned && !was_known)
        wf_take_over(s, whole, name);
    if (is_planned && needs_root)
        add_dependency(s, whole->request, requirement, named);
    return WHEELFIT_OK;
}

static int visit_lines(wf_scope *s, search *self, const wf_plan_request *request)
{
    WF_EACH (line, request->lines)
        if (line->root.requirement.name)
            WF_TRY(visit(s, self, line->root.requirement, line->root.file, false));
    /* Options such as --build always are meant for extensions, and not for plain packages. */
    WF_EACH (root, self->whole.request->roots)
        root->is_dependency |= wf_strings_have(&self->plain, root->requirement.name);
    return WHEELFIT_OK;
}

static int visit_plan(wf_scope *s, search *self)
{
    const wf_plan_request *request = self->whole.request;
    WF_EACH (item, self->planner->plan.choices) {
        const wf_choice *choice = *item;
        wf_requirements next = {0};
        const char *metadata =
            wf_policy_metadata(&request->policy, choice->package->name, choice->release,
                               choice->evidence->inspection.metadata);
        WF_TRY(wf_metadata_requirements(s, &next, metadata, &request->host->python.markers,
                                        &choice->requirement.extras));
        WF_EACH (requirement, next)
            WF_TRY(visit(s, self, *requirement, NULL, false));
    }
    return WHEELFIT_OK;
}

/* Each plan shows the requirements of its packages, which may name more to plan. */
static int plan_all(wf_scope *s, search *self)
{
    wf_draft *whole = &self->whole;
    size_t count;
    do {
        count = whole->request->extensions.count + whole->request->roots.count;
        wf_draft so_far = wf_draft_from(whole->job, whole->request);
        WF_TRY(wf_make_plan(s, self->planner, &so_far));
        WF_TRY(visit_plan(s, self));
    } while (whole->request->extensions.count + whole->request->roots.count > count);
    return WHEELFIT_OK;
}

/* The version that was planned may be an extension, though the likeliest one was not. */
static bool is_extension(const search *self, const wf_choice *choice)
{
    return !wf_strings_have(&self->plain, choice->package->name) ||
           WF_ANY(library, choice->evidence->inspection.libraries, library->links_torch);
}

static void adopt_plan(wf_scope *s, wf_draft *draft, const search *self)
{
    wf_plan_request *request = draft->request;
    WF_EACH (item, self->planner->plan.choices) {
        const wf_choice *choice = *item;
        const char *name = choice->package->name;
        /* Without plain packages, the solver will come to the same versions by itself. */
        if (self->plain.count && choice->release && !choice->direct)
            WF_PUSH(s, &request->constraints,
                    (wf_requirement){
                        name,
                        .specifier = wf_specifier_parse(
                            s, wf_format(s, "==%s", wf_version_public_text(s, choice->release)))});
        if (!is_extension(self, choice))
            continue;
        if (!is_known(draft, name))
            wf_take_over(s, draft, name);
        bool is_reached =
            WF_ANY(root, request->roots,
                   wf_equal(root->requirement.name, name) || root->file == choice->file) ||
            WF_ANY(each, choice->wanted_by, (*each)->by && is_extension(self, (*each)->by));
        if (!is_reached)
            add_dependency(s, request, choice->requirement, choice->direct);
    }
}

int wf_discover_reachable(wf_scope *s, wf_planner *planner, wf_draft *draft)
{
    const wf_plan_request *request = draft->request;
    search self = {wf_draft_from(draft->job, request), planner,
                   .parts = wf_torch_parts(s, &draft->job->environment)};
    bool is_open = !is_closed(request) &&
                   (request->only_pins || WF_ANY(line, request->lines, !line->is_option));
    self.whole.request->others = WF_OTHERS_IGNORED;
    self.whole.request->only_pins = true;
    self.whole.request->unchecked = (wf_strings){0};
    self.whole.request->left_open = WF_TOPIC(WF_ASK_CONFIGURE);
    WF_TRY(visit_lines(s, &self, request));
    if (is_open) {
        WF_TRY(plan_all(s, &self));
        adopt_plan(s, draft, &self);
    } else {
        WF_EACH (name, self.whole.request->extensions)
            wf_take_over(s, draft, *name);
    }
    if (self.unread.count)
        wf_warn(s, "no index says what %s holds or requires, so any extension there is left out",
                wf_join(s, &self.unread, ", "));
    if (!request->roots.count && request->lines.count)
        wf_note(s, "None of the requirements is a torch extension");
    return WHEELFIT_OK;
}
