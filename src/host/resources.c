/* The cores and memory that this process may really use. */
#include "base/file.h"
#include "base/units.h"
#include "host/probe.h"

/* A cgroup's folder, and the mount point above which its ancestors are hidden. */
struct cgroup {
    const char *folder, *mount;
    bool is_v2;
};

/* Returns `otherwise` for "max", "-1" and a missing file. */
static uint64_t number_in(const char *text, uint64_t otherwise)
{
    if (text) {
        text += strspn(text, " ");
        wf_skip_number(&text, &otherwise);
    }
    return otherwise;
}

/* Reads a number from a text of "key value" lines. */
static uint64_t keyed_number(wf_scope *s, const char *text, const char *key, uint64_t otherwise)
{
    const char *lines = wf_format(s, "\n%s", wf_either(text, ""));
    return number_in(wf_after(lines, wf_format(s, "\n%s ", key)), otherwise);
}

static bool lists(wf_scope *s, const char *commas, const char *controller)
{
    return strstr(wf_format(s, ",%s,", commas), wf_format(s, ",%s,", controller));
}

/* Returns our cgroup in the v1 hierarchy that has the controller, or else in the unified one. */
static const char *own_path(wf_scope *s, bool *is_v2, const char *root, const char *controller)
{
    const char *unified = NULL;
    WF_EACH (line, wf_split(s, wf_file_peek(s, wf_format(s, "%s/proc/self/cgroup", root)), "\n")) {
        const char *controllers = wf_after(*line, ":"), *path = wf_after(controllers, ":");
        *is_v2 = false;
        if (path && lists(s, wf_copy_until(s, controllers, ":"), controller))
            return path;
        if (path && *controllers == ':')
            unified = path;
    }
    *is_v2 = true;
    return unified;
}

static bool find_cgroup(wf_scope *s, struct cgroup *cgroup, const char *root,
                        const char *controller)
{
    const char *path = own_path(s, &cgroup->is_v2, root, controller);
    const char *mounts = wf_file_peek(s, wf_format(s, "%s/proc/self/mountinfo", root));
    WF_EACH (line, wf_split(s, path ? mounts : NULL, "\n")) {
        wf_strings fields = wf_split(s, *line, " "),
                   tail = wf_split(s, wf_after(*line, " - "), " ");
        if (fields.count < 5 || tail.count < 3 ||
            !wf_equal(tail.items[0], cgroup->is_v2 ? "cgroup2" : "cgroup") ||
            (!cgroup->is_v2 && !lists(s, tail.items[2], controller)))
            continue;
        /* A container mounts only its own subtree, which may be where the path ends. */
        const char *mounted = fields.items[3];
        cgroup->folder = cgroup->mount = wf_format(s, "%s%s", root, fields.items[4]);
        if (wf_path_is_inside(path, mounted) && !wf_after(path, "/.."))
            cgroup->folder = wf_path_join(s, cgroup->mount, wf_path_relative(s, path, mounted));
        return true;
    }
    return false;
}

/*
 * Returns the used memory that the kernel drops before it kills. "file" and "cache" will not do,
 * since they include tmpfs and locked pages. v1 does not tell which slab it can drop.
 */
static uint64_t reclaimable(wf_scope *s, const char *stat, bool is_v2)
{
    if (!is_v2)
        return keyed_number(s, stat, "total_inactive_file", 0) +
               keyed_number(s, stat, "total_active_file", 0);
    return keyed_number(s, stat, "inactive_file", 0) + keyed_number(s, stat, "active_file", 0) +
           keyed_number(s, stat, "slab_reclaimable", 0);
}

static uint64_t memory_room(wf_scope *s, const char *folder, bool is_v2)
{
    const char *stat = wf_file_peek_in(s, folder, "memory.stat");
    uint64_t hard = number_in(
        wf_file_peek_in(s, folder, is_v2 ? "memory.max" : "memory.limit_in_bytes"), UINT64_MAX);
    uint64_t other = is_v2 ? number_in(wf_file_peek_in(s, folder, "memory.high"), UINT64_MAX)
                           : keyed_number(s, stat, "hierarchical_memory_limit", UINT64_MAX);
    uint64_t used = number_in(
        wf_file_peek_in(s, folder, is_v2 ? "memory.current" : "memory.usage_in_bytes"), 0);
    uint64_t droppable = reclaimable(s, stat, is_v2), limit = WF_MIN(hard, other);
    used -= WF_MIN(used, droppable);
    return limit - WF_MIN(limit, used);
}

static uint64_t cpu_quota(wf_scope *s, const char *folder, bool is_v2)
{
    const char *text = wf_file_peek_in(s, folder, is_v2 ? "cpu.max" : "cpu.cfs_quota_us");
    uint64_t quota = number_in(text, 0);
    uint64_t period =
        number_in(is_v2 ? wf_after(text, " ") : wf_file_peek_in(s, folder, "cpu.cfs_period_us"), 0);
    return quota && period ? (quota + period - 1) / period : UINT64_MAX;
}

static uint64_t least_over_cgroups(wf_scope *s, const char *root, const char *controller,
                                   uint64_t (*measure)(wf_scope *, const char *, bool))
{
    uint64_t least = UINT64_MAX;
    struct cgroup cgroup;
    if (!find_cgroup(s, &cgroup, root, controller))
        return least;
    for (const char *folder = cgroup.folder;; folder = wf_path_parent(s, folder)) {
        uint64_t value = measure(s, folder, cgroup.is_v2);
        least = WF_MIN(least, value);
        if (!wf_path_is_inside(folder, cgroup.mount))
            return least;
    }
}

wf_resources wf_resources_read(wf_scope *s, const char *root)
{
    WF_SCOPE(scratch, s);
    const char *meminfo = wf_file_peek(scratch, wf_format(scratch, "%s/proc/meminfo", root));
    uint64_t unused = wf_os_unused_memory();
    uint64_t available = keyed_number(scratch, meminfo, "MemAvailable:", unused / WF_KIB) * WF_KIB;
    uint64_t room = least_over_cgroups(scratch, root, "memory", memory_room);
    uint64_t quota = least_over_cgroups(scratch, root, "cpu", cpu_quota), cpus = wf_os_cpu_count();
    return (wf_resources){WF_MIN(cpus, quota), WF_MIN(available, room)};
}
