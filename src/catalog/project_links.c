#include "catalog/project_links.h"

#include "base/path.h"
#include "net/url.h"
#include "pep/metadata.h"
#include "pep/name.h"

#define URL_CHARACTERS WF_LETTERS WF_DIGITS "-._~+%:/[]"

static bool is_among(wf_scope *s, const char *word, const char *words)
{
    wf_strings all = wf_split(s, words, " ");
    return wf_strings_have(&all, word);
}

/* Forges put these after OWNER/PROJECT, and GitLab puts "-" before them. */
static bool starts_page(wf_scope *s, const char *segment)
{
    return is_among(s, segment,
                    "- archive blob commits discussions downloads issues pulls releases src tags "
                    "tarball tree wiki zipball");
}

/* "tree/BRANCH/FOLDER" is the page of a project that is part of a larger repository. */
static const char *folder_shown(wf_scope *s, wf_strings page)
{
    size_t start = page.count && wf_equal(page.items[0], "-");
    if (page.count < start + 3 || !wf_equal(page.items[start], "tree"))
        return "";
    wf_strings steps = {.items = page.items + start + 2, .count = page.count - start - 2};
    const char *folder = wf_join(s, &steps, "/");
    return wf_path_is_confined(folder) ? folder : "";
}

/* A link that is not said to be the source or its home counts only if it is a forge's page. */
static void add_link(wf_scope *s, wf_git_locations *found, const char *link, bool must_be_page)
{
    link = wf_trim(s, link);
    wf_skip(&link, "git+");
    link = wf_copy_until(s, wf_url_strip_credentials(s, NULL, link), "?#@");
    if ((!wf_starts_with(link, "https://") && !wf_starts_with(link, "http://")) ||
        !wf_made_of(link, URL_CHARACTERS))
        return;
    wf_strings path = wf_split(s, strchr(wf_after(link, "://"), '/'), "/");
    size_t length = WF_MIN(path.count, (size_t)2);
    while (length < path.count && !starts_page(s, path.items[length]))
        length++;
    if (!length || (must_be_page && length == path.count))
        return;
    wf_strings project = {.items = path.items, .count = length},
               page = {.items = path.items + length, .count = path.count - length};
    wf_git_location location = {
        wf_format(s, "%s%s", wf_url_origin(s, link), wf_join(s, &project, "/")), "HEAD",
        folder_shown(s, page)};
    WF_EACH (known, *found)
        if (wf_equal(known->url, location.url)) {
            known->subdirectory =
                *known->subdirectory ? known->subdirectory : location.subdirectory;
            return;
        }
    WF_PUSH(s, found, location);
}

/* Labels are compared as PEP 753 says: in lower case, without punctuation or spaces. */
static const char *label_of(wf_scope *s, const char *entry)
{
    wf_strings words = wf_split(s, wf_lower(s, wf_copy_until(s, entry, ",")), " -_.");
    return wf_join(s, &words, "");
}

wf_git_locations wf_metadata_repositories(wf_scope *s, const char *metadata)
{
    static const struct {
        const char *labels, *header;
        bool must_be_page;
    } kinds[] = {
        {"source sources sourcecode repository repo code git github gitlab", NULL, false},
        {"homepage home", "Home-page", false},
        {"download", "Download-URL", false},
        {"issues issue issuetracker tracker bugs bugtracker bugreports changelog releases "
         "releasenotes",
         NULL, true},
    };
    wf_git_locations found = {0};
    wf_strings entries = wf_metadata_all(s, metadata, "Project-URL");
    for (size_t i = 0; i < WF_COUNT(kinds); i++) {
        WF_EACH (entry, entries)
            if (strchr(*entry, ',') && is_among(s, label_of(s, *entry), kinds[i].labels))
                add_link(s, &found, wf_after(*entry, ","), kinds[i].must_be_page);
        const char *link = kinds[i].header ? wf_metadata_get(s, metadata, kinds[i].header) : NULL;
        if (link)
            add_link(s, &found, link, false);
    }
    return found;
}

/* 0 if the tag is not this release's. One repository may hold several packages' releases. */
static unsigned likeness(wf_scope *s, const char *tag, const char *name, const wf_version *version)
{
    for (const char *rest = tag; *rest; rest++) {
        if (rest != tag && !wf_is_one_of(rest[-1], "-_/@"))
            continue;
        const wf_version *tagged = wf_version_parse(s, rest);
        if (!tagged || tagged->local || wf_version_compare_public(tagged, version) != 0)
            continue;
        const char *prefix =
            rest == tag ? NULL
                        : wf_name_normalize(s, wf_copy_bytes(s, tag, (size_t)(rest - tag - 1)));
        unsigned rank = !prefix                                               ? 2
                        : wf_equal(prefix, name)                              ? 3
                        : is_among(s, prefix, "rel release releases version") ? 1
                                                                              : 0;
        if (rank)
            return 2 * rank + (tagged->release.count == version->release.count);
    }
    return 0;
}

const wf_git_tag *wf_release_tag(wf_scope *s, const wf_git_tags *tags, const char *name,
                                 const wf_version *version)
{
    WF_SCOPE(scratch, s);
    const wf_git_tag *best = NULL;
    unsigned most = 0;
    WF_EACH (tag, *tags) {
        unsigned like = likeness(scratch, tag->name, name, version);
        best = like > most ? tag : best;
        most = WF_MAX(most, like);
    }
    return best;
}
