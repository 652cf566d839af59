/* A release's source from the repository that its metadata names, when no sdist builds. */
#include "artifact/artifact.h"
#include "artifact/source.h"
#include "base/path.h"
#include "net/git.h"
#include "net/url.h"

typedef WF_LIST(wf_git_location) git_locations;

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
static void add_link(wf_scope *s, git_locations *found, const char *link, bool must_be_page)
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

/* The HTTP(S) repositories that a METADATA or PKG-INFO may mean, the likeliest first. */
static git_locations repositories_in(wf_scope *s, const char *metadata)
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
    git_locations found = {0};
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

/* What stands before the version in a tag, from the worst sign to the best. */
enum { OTHER_WORD, GENERIC_WORD, BARE, OWN_NAME };

static unsigned rank_of_prefix(wf_scope *s, const char *prefix, const char *name)
{
    prefix = wf_name_normalize(s, prefix);
    if (wf_equal(prefix, name))
        return OWN_NAME;
    return is_among(s, prefix, "rel release releases version") ? GENERIC_WORD : OTHER_WORD;
}

/* 0 if the tag is not this release's. One repository may hold several packages' releases. */
static unsigned tag_score(wf_scope *s, const char *tag, const char *name, const wf_version *version)
{
    for (const char *rest = tag; *rest; rest++) {
        if (rest != tag && !wf_is_one_of(rest[-1], "-_/@"))
            continue;
        const wf_version *tagged = wf_version_parse(s, rest);
        if (!tagged || tagged->local || wf_version_compare_public(tagged, version) != 0)
            continue;
        unsigned rank =
            rest == tag ? BARE
                        : rank_of_prefix(s, wf_copy_bytes(s, tag, (size_t)(rest - tag - 1)), name);
        if (rank)
            return 2 * rank + (tagged->release.count == version->release.count);
    }
    return 0;
}

/* Finds the release's tag, such as v1.2.3, 1.2.3 or NAME-1.2.3. Returns NULL if there is none. */
static const wf_git_tag *release_tag(wf_scope *s, const wf_git_tags *tags, const char *name,
                                     const wf_version *version)
{
    WF_SCOPE(scratch, s);
    const wf_git_tag *best = NULL;
    unsigned most = 0;
    WF_EACH (tag, *tags) {
        unsigned score = tag_score(scratch, tag->name, name, version);
        best = score > most ? tag : best;
        most = WF_MAX(most, score);
    }
    return best;
}

/* Metadata may name many URLs, and asking each may cost a timeout. */
enum { MOST_REPOSITORIES = 3 };

typedef struct {
    const char *location, *tag; /* git+URL@COMMIT, and the name that it was found by */
    const char *python;         /* its Requires-Python, or NULL */
} release;

/* What goes wrong with a server or a file is a cause to refuse; what goes wrong here is not. */
static int as_refusal(wf_scope *s, const char *subject, int status)
{
    WF_TRY(wf_check_cancel(s));
    return wf_about(s, subject,
                    status == WHEELFIT_OK || status == WHEELFIT_RESOURCES ? status
                                                                          : WHEELFIT_MISFIT);
}

/* Prefers a file of that version, and then a wheel, whose metadata needs no whole download. */
static bool is_better_witness(const wf_candidate *file, const wf_candidate *other,
                              const wf_version *version)
{
    bool is_same = wf_candidate_is_of(file, version);
    if (is_same != wf_candidate_is_of(other, version))
        return is_same;
    int order = wf_version_compare_public(file->file.version, other->file.version);
    if (order || file->file.is_wheel != other->file.is_wheel)
        return order ? order > 0 : file->file.is_wheel;
    return file->order != other->order ? file->order < other->order : file->size < other->size;
}

/* A repository's code is run, so a publisher that is not trusted has no say in which. */
static const wf_candidate *witness_of(wf_scope *s, const wf_lookup *lookup,
                                      const wf_version *version)
{
    const wf_candidate *best = NULL;
    WF_EACH (file, lookup->files)
        if (!(*file)->is_untrusted && !(*file)->is_conda &&
            wf_source_kind_of(s, (*file)->url) == WF_SDIST &&
            (!best || is_better_witness(*file, best, version)))
            best = *file;
    return best;
}

static int read_metadata(wf_scope *s, const char **metadata, wf_net *net, const wf_store *store,
                         const wf_candidate *file)
{
    wf_archive archive;
    *metadata = NULL;
    if (file->file.is_wheel)
        WF_TRY(wf_find_metadata(s, metadata, net, store, file));
    if (*metadata)
        return WHEELFIT_OK;
    WF_TRY(wf_fetch_archive(s, &archive, net, store, file));
    if (!file->file.is_wheel)
        return wf_sdist_read_metadata(s, metadata, store, archive.path);
    wf_candidate local = {.url = wf_url_from_location(s, archive.path), .filename = file->filename};
    return wf_wheel_fetch_metadata(s, metadata, net, &local);
}

static int find_tag(wf_scope *s, release *found, wf_net *net, wf_git_location location,
                    const wf_filename *wanted)
{
    wf_git_tags tags;
    wf_detail(s, "Looking for the tag of %s in %s", wanted->version->text, location.url);
    WF_TRY(as_refusal(s, wf_format(s, "%s cannot be read as a repository", location.url),
                      wf_git_list_tags(s, &tags, &(wf_git_remote){net, location.url, false})));
    const wf_git_tag *tag = release_tag(s, &tags, wanted->name, wanted->version);
    if (!tag)
        return wf_fail(s, WHEELFIT_MISFIT, "its repository, %s, has no tag for %s", location.url,
                       wanted->version->text);
    location.revision = tag->commit;
    found->location = wf_git_location_text(s, &location);
    found->tag = tag->name;
    return WHEELFIT_OK;
}

static int look_up(wf_scope *s, release *found, wf_net *net, const wf_store *store,
                   const wf_candidate *witness, const wf_filename *wanted)
{
    const char *metadata;
    WF_TRY(as_refusal(s, "its metadata, which may name a repository, cannot be read",
                      read_metadata(s, &metadata, net, store, witness)));
    if (wf_candidate_is_of(witness, wanted->version))
        found->python = wf_metadata_get(s, metadata, "Requires-Python");
    git_locations locations = repositories_in(s, metadata);
    wf_strings causes = {0};
    locations.count = WF_MIN(locations.count, (size_t)MOST_REPOSITORIES);
    WF_EACH (location, locations) {
        int status = find_tag(s, found, net, *location, wanted);
        if (status != WHEELFIT_MISFIT)
            return status;
        WF_PUSH(s, &causes, wf_copy(s, wf_error_message(s)));
    }
    return wf_fail(s, WHEELFIT_MISFIT, "%s",
                   causes.count ? wf_join(s, &causes, "; ") : "its metadata names no repository");
}

/* A tag can move, so an earlier answer serves only when no server may be asked. */
static int find_release(wf_scope *s, release *found, wf_net *net, const wf_store *store,
                        const wf_candidate *witness, const wf_filename *wanted)
{
    const char *subject = wf_format(s, "%s %s", witness->url, wanted->version->text);
    const cJSON *note = wf_store_recall(s, store, "tags", subject);
    *found = (release){wf_json_text(note, "location"), wf_json_text(note, "tag"),
                       wf_json_text(note, "python")};
    if (wf_net_settings_of(net)->offline && found->location && found->tag)
        return WHEELFIT_OK;
    WF_TRY(look_up(s, found, net, store, witness, wanted));
    wf_json fresh = wf_json_new_document(s);
    wf_json_add_path(fresh, "location", found->location);
    wf_json_add_text(fresh, "tag", found->tag);
    wf_json_add_known(fresh, "python", found->python);
    wf_store_remember(fresh, store, "tags", subject);
    return WHEELFIT_OK;
}

static int find(wf_scope *s, wf_repository *repository, wf_net *net, const wf_store *store,
                const wf_question *question)
{
    /* The label is dropped, since it says how one wheel was built and is no part of a tag. */
    wf_filename wanted = {.name = question->choice->package->name,
                          .version =
                              wf_version_parse(s, wf_version_public_text(s, question->version))};
    const wf_candidate *witness = witness_of(s, question->choice->lookup, question->version);
    release found;
    if (!witness)
        return wf_fail(s, WHEELFIT_MISFIT, "no trusted file names its repository");
    WF_TRY(find_release(s, &found, net, store, witness, &wanted));
    wf_candidate *source =
        WF_MAKE(s, wf_candidate, .url = found.location, .filename = found.location, .file = wanted,
                .needs.python = found.python ? wf_specifier_parse(s, found.python) : NULL,
                .listed_at = witness->listed_at, .is_from_metadata = true, .is_commit = true);
    wf_git_location location = wf_git_location_parse(s, found.location);
    repository->source = source;
    repository->explanation =
        wf_format(s,
                  "no index has an sdist of %s that builds; its metadata names %s, where the tag "
                  "%s is commit %s",
                  wanted.version->text, location.url, found.tag, location.revision);
    return WHEELFIT_OK;
}

int wf_find_repository(wf_scope *s, wf_repository *repository, wf_net *net, const wf_store *store,
                       const wf_question *question)
{
    int status = find(s, repository, net, store, question);
    if (status == WHEELFIT_MISFIT)
        repository->explanation = wf_copy(s, wf_error_message(s));
    return status == WHEELFIT_MISFIT ? WHEELFIT_OK : status;
}
