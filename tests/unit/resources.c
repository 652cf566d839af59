#include "base/file.h"
#include "base/path.h"
#include "base/units.h"
#include "harness.h"
#include "host/probe.h"

#define V2_MOUNT "30 23 0:26 / /sys/fs/cgroup rw,nosuid - cgroup2 cgroup2 rw\n"

/* `files` are pairs of a path and its content, ending with NULL. */
static wf_resources read_tree(wf_scope *s, const char *const *files)
{
    const char *root;
    CHECK_OK(wf_folder_temporary(s, &root, NULL));
    CHECK_OK(wf_file_write_text(s, wf_path_join(s, root, "proc/meminfo"),
                                "MemTotal:       134217728 kB\nMemAvailable:   67108864 kB\n"));
    for (; *files; files += 2)
        CHECK_OK(wf_file_write_text(s, wf_path_join(s, root, files[0]), files[1]));
    return wf_resources_read(s, root);
}

#define TREE(...) read_tree(s, (const char *[]){__VA_ARGS__, NULL})

// clang-format off
TEST(resources_without_a_limit_are_the_available_ram)
{
    CHECK(TREE("proc/self/cgroup", "0::/\n", "proc/self/mountinfo", V2_MOUNT,
               "sys/fs/cgroup/memory.max", "max\n").memory == 64 * WF_GIB);
}

TEST(resources_in_a_container_leave_out_use_but_not_idle_page_cache)
{
    wf_resources found = TREE(
        "proc/self/cgroup", "0::/\n",
        "proc/self/mountinfo", V2_MOUNT,
        "sys/fs/cgroup/memory.max", "17179869184\n",
        "sys/fs/cgroup/memory.current", "6442450944\n",
        "sys/fs/cgroup/memory.stat", "file 5368709120\ninactive_file 4294967296\n",
        "sys/fs/cgroup/cpu.max", "50000 100000\n");
    CHECK(found.memory == 14 * WF_GIB && found.cpus == 1);
}

TEST(resources_count_active_file_pages_and_slab_as_free_but_not_tmpfs_or_locked_pages)
{
    /* Of 15 GiB: 1 anonymous, 2 in tmpfs, 1 locked, 9 + 1 of files, 1 of reclaimable slab. */
    CHECK(TREE("proc/self/cgroup", "0::/\n",
               "proc/self/mountinfo", V2_MOUNT,
               "sys/fs/cgroup/memory.max", "17179869184\n",
               "sys/fs/cgroup/memory.current", "16106127360\n",
               "sys/fs/cgroup/memory.stat",
                   ("anon 1073741824\nfile 13958643712\nshmem 2147483648\n"
                    "inactive_anon 3221225472\ninactive_file 1073741824\nactive_file 9663676416\n"
                    "unevictable 1073741824\nslab_reclaimable 1073741824\n")).memory == 12 * WF_GIB);
    CHECK(TREE("proc/self/cgroup", "5:memory:/\n",
               "proc/self/mountinfo", "40 30 0:35 / /sys/fs/cgroup/memory ro - cgroup cgroup rw,memory\n",
               "sys/fs/cgroup/memory/memory.limit_in_bytes", "17179869184\n",
               "sys/fs/cgroup/memory/memory.usage_in_bytes", "15032385536\n",
               "sys/fs/cgroup/memory/memory.stat",
                   ("inactive_file 0\nactive_file 0\ntotal_cache 13958643712\ntotal_shmem 2147483648\n"
                    "total_inactive_file 1073741824\ntotal_active_file 9663676416\n"
                    "total_unevictable 1073741824\n")).memory == 12 * WF_GIB);
}

TEST(resources_under_slurm_are_the_tightest_ancestors)
{
    CHECK(TREE("proc/self/cgroup", "0::/job_7/step_0/task_0\n",
               "proc/self/mountinfo", V2_MOUNT,
               "sys/fs/cgroup/job_7/memory.max", "34359738368\n",
               "sys/fs/cgroup/job_7/step_0/memory.high", "8589934592\n",
               "sys/fs/cgroup/job_7/step_0/task_0/memory.max", "max\n").memory == 8 * WF_GIB);
}

TEST(resources_of_cgroup_v1_are_found_below_a_mounts_root)
{
    wf_resources found = TREE(
        "proc/self/cgroup", "5:memory:/docker/abc\n3:cpu,cpuacct:/docker/abc\n0::/\n",
        "proc/self/mountinfo",
            ("40 30 0:35 /docker/abc /sys/fs/cgroup/memory ro - cgroup cgroup rw,memory\n"
             "41 30 0:36 /docker/abc /sys/fs/cgroup/cpu,cpuacct ro - cgroup cgroup rw,cpu,cpuacct\n"),
        "sys/fs/cgroup/memory/memory.limit_in_bytes", "9223372036854771712\n",
        "sys/fs/cgroup/memory/memory.usage_in_bytes", "2147483648\n",
        "sys/fs/cgroup/memory/memory.stat",
            "hierarchical_memory_limit 4294967296\ntotal_inactive_file 1073741824\n",
        "sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "100000\n",
        "sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us", "100000\n");
    CHECK(found.memory == 3 * WF_GIB && found.cpus == 1);
}
// clang-format on
