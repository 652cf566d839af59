#include "plan/domain.h"

size_t wf_domain_value(wf_domain *domain, const wf_candidate *named, const wf_version *version)
{
    wf_scope *s = domain->scope;
    bool is_new;
    /* A walk through the listing meets the releases in the order in which they were numbered. */
    const wf_release *next = domain->last_value < domain->releases.count
                                 ? &domain->releases.items[domain->last_value]
                                 : NULL;
    if (next && !named && !next->file && next->version == version)
        return ++domain->last_value;
    const char *key = named ? named->url : version->text;
    size_t *value = wf_table_at(s, &is_new, &domain->values, wf_bytes_of(key), sizeof *value);
    if (is_new) {
        WF_PUSH(s, &domain->releases,
                (wf_release){named ? named->file.version : version, named, .is_reserved = named});
        *value = domain->releases.count;
        domain->edition++;
    }
    return domain->last_value = *value;
}

size_t wf_value_of_choice(wf_domain *domain, const wf_choice *choice)
{
    /* A package that is kept for having a wheel's bytes may lack the label of that wheel's name. */
    const wf_version *version = choice->file ? choice->file->file.version : choice->release;
    return wf_domain_value(domain, choice->direct, version);
}

static void add_listed(wf_domain *domain, const wf_lookup *lookup, const wf_recipe *recipe)
{
    WF_EACH (file, lookup->files) {
        const wf_version *version = (*file)->file.version;
        size_t value = wf_domain_value(domain, NULL, version);
        domain->releases.items[value - 1].is_reserved |=
            (*file)->yanked || wf_version_is_prerelease(version) || !wf_is_recent(recipe, version);
    }
    domain->lookup = lookup;
    domain->edition++;
}

static const void *recall(wf_scope *s, const wf_facts *facts, wf_topic topic, const char *name)
{
    return wf_facts_recall(s, facts, &(wf_question){topic, .name = name});
}

void wf_domain_update(wf_scope *s, wf_domain *domain, const wf_facts *facts,
                      const wf_candidate *named)
{
    if (named) {
        size_t value = wf_domain_value(domain, named, NULL);
        wf_release *release = &domain->releases.items[value - 1];
        const wf_evidence *source = wf_facts_evidence(s, facts, named);
        if (!release->version && source && source->version) {
            release->version = source->version;
            domain->edition++;
        }
        return;
    }
    const wf_evidence *installed = recall(s, facts, WF_ASK_INSTALLED, domain->name);
    if (installed && installed->version)
        wf_domain_value(domain, NULL, installed->version);
    const wf_lookup *lookup = recall(s, facts, WF_ASK_COMMUNITY, domain->name);
    if (!lookup)
        lookup = recall(s, facts, WF_ASK_LISTING, domain->name);
    if (lookup != domain->lookup)
        add_listed(domain, lookup, wf_facts_recipe(facts, domain->name));
}

wf_bitset wf_domain_allowed(wf_scope *s, wf_domain *domain, const wf_dependency *dependency)
{
    if (dependency->file)
        return wf_bitset_of(s, wf_domain_value(domain, dependency->file, NULL));
    const wf_specifier *specifier = dependency->requirement.specifier;
    const wf_clause *pin = wf_specifier_pin(specifier);
    /* Once every publisher has been asked, no other build of an exact version can turn up. */
    bool is_exact = pin && !pin->wildcard && domain->lookup && domain->lookup->has_untrusted;
    wf_bitset allowed = wf_bitset_new(s, domain->releases.count + 1, !is_exact);
    for (size_t value = 1; value <= domain->releases.count; value++) {
        const wf_version *version = wf_release_at(domain, value)->version;
        if (!version || wf_specifier_allows(specifier, version))
            wf_bitset_add(allowed, value);
    }
    if (!is_exact || wf_bitset_meets(allowed, WF_EVERYTHING) ||
        !wf_specifier_allows(specifier, pin->version))
        return allowed;
    /* Its repository may have a tag of a version that no index lists. */
    const wf_version *unlisted = wf_version_parse(domain->scope, pin->version->text);
    return wf_bitset_of(s, wf_domain_value(domain, NULL, unlisted));
}

wf_bitset wf_domain_alike(wf_scope *s, const wf_domain *domain, size_t value)
{
    const wf_release *own = wf_release_at(domain, value);
    wf_bitset alike = wf_bitset_new(s, domain->releases.count + 1, false);
    wf_bitset_add(alike, value);
    for (size_t other = 1; other <= domain->releases.count && !own->file; other++) {
        const wf_release *release = wf_release_at(domain, other);
        if (!release->file && wf_version_compare_public(release->version, own->version) == 0)
            wf_bitset_add(alike, other);
    }
    return alike;
}

wf_bitset wf_domain_reserved(wf_scope *s, const wf_domain *domain)
{
    wf_bitset reserved = wf_bitset_new(s, domain->releases.count + 1, false);
    for (size_t value = 1; value <= domain->releases.count; value++)
        if (wf_release_at(domain, value)->is_reserved)
            wf_bitset_add(reserved, value);
    return reserved;
}

bool wf_asks_for_reserved(const wf_domain *domain, const wf_specifier *specifier, wf_bitset allowed)
{
    bool has_reserved = false, has_ordinary = false;
    for (size_t value = 1; value <= domain->releases.count; value++)
        if (wf_bitset_has(allowed, value)) {
            has_reserved |= wf_release_at(domain, value)->is_reserved;
            has_ordinary |= !wf_release_at(domain, value)->is_reserved;
        }
    return has_reserved && (!has_ordinary || wf_specifier_names_prerelease(specifier));
}
