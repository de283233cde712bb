/* What the agent makes of cgroups, command lines, PIDs and a holder's counters. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <math.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "agent/life.h"
#include "agent/pidfd.h"
#include "base/random.h"

#define ID "3f2a9c1b7d4e5f60718293a4b5c6d7e8f90123456789abcdef0123456789abcd"
#define UID "7c9e6679-7425-40de-944b-e07fc1f90ae7"
#define UID_ "7c9e6679_7425_40de_944b_e07fc1f90ae7"

static void cgroups_name_jobs_pods_and_containers(void **state)
{
    (void)state;
    static const struct {
        const char *text;
        enum group_kind kind;
        const char *id;
    } cases[] = {
        {"0::/user.slice/user-1000.slice/session-3.scope\n", GROUP_NONE, ""},
        {"0::/system.slice/slurmstepd.scope/job_4711/step_0/user/task_0\n", GROUP_JOB, "4711"},
        {"0::/system.slice/node1_slurmstepd.scope/job_8/step_batch/user/task_0\n", GROUP_JOB, "8"},
        {"5:cpuset:/\n4:devices:/slurm/uid_1000/job_4711/step_0\n0::/system.slice/slurmd.service\n",
         GROUP_JOB, "4711"},
        {"6:freezer:/slurm_node1/uid_1000/job_9/step_extern\n", GROUP_JOB, "9"},
        {"0::/system.slice/slurmstepd.scope/s5K1KKYAYG5D00/step_0/user/task_0\n", GROUP_JOB, ""},
        {"0::/system.slice/slurmstepd.scope/job_1/step_0/user/job_2\n", GROUP_JOB, "1"},
        {"0::/system.slice/slurmd.service\n", GROUP_NONE, ""},
        {"0::/kubepods.slice/kubepods-burstable.slice/kubepods-burstable-pod" UID_
         ".slice/cri-containerd-" ID ".scope\n",
         GROUP_POD, UID},
        {"0::/kubepods.slice/kubepods-pod" UID_ ".slice/crio-" ID ".scope\n", GROUP_POD, UID},
        {"11:memory:/kubepods/besteffort/pod" UID "/" ID "\n", GROUP_POD, UID},
        {"0::/system.slice/containerd.service/kubepods-besteffort-pod" UID_
         ".slice:cri-containerd:" ID "\n",
         GROUP_POD, UID},
        {"0::/../../../burstable/pod" UID "/" ID "\n", GROUP_POD, UID},
        {"0::/system.slice/docker-" ID ".scope\n", GROUP_CONTAINER, ID},
        {"4:memory:/docker/" ID "\n", GROUP_CONTAINER, ID},
        {"0::/machine.slice/libpod-" ID ".scope/container\n", GROUP_CONTAINER, ID},
        {"0::/machine.slice/libpod-conmon-" ID ".scope\n", GROUP_NONE, ""},
        {"0::/user.slice/user-1.slice/user@1.service/user.slice/libpod-" ID ".scope\n",
         GROUP_CONTAINER, ID},
        {"0::/user.slice/user-1.slice/user@1.service/slurm.slice/job_4711\n", GROUP_NONE, ""},
        {"0::/user.slice/user-1.slice/user@1.service/kubepods-pod" UID_ ".slice\n", GROUP_NONE, ""},
        {"", GROUP_NONE, ""},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct cgroup g = cgroup_parse(text_of(cases[i].text));
        if (g.kind != cases[i].kind || strcmp(g.id, cases[i].id) != 0)
            fail_msg("%s gave %d, %s", cases[i].text, g.kind, g.id);
    }
    assert_int_equal(
        cgroup_parse(text_of("0::/user@1001.service/user@7.service/libpod-" ID ".scope")).user,
        1001);
}

/* '|' parts the arguments. */
static struct program role_of(const char *line)
{
    char *copy = alloc_string(line, strlen(line));
    for (char *c = copy; (c = strchr(c, '|'));)
        *c++ = 0;
    struct program p = role_find((struct text){copy, strlen(line) + (line[0] != 0)}, "comm");
    free(copy);
    return p;
}

static void command_lines_give_roles_and_no_arguments(void **state)
{
    (void)state;
    static const struct {
        const char *line;
        enum process_role role;
        const char *command;
    } cases[] = {
        {"/opt/conda/bin/python3.11|-u|-W|ignore|src/train.py|--key|secret", PROCESS_PLAIN,
         "train.py"},
        {"python|-um|lab.train|secret", PROCESS_PLAIN, "lab.train"},
        {"python|-mlab.train", PROCESS_PLAIN, "lab.train"},
        {"python|-c|token = 'secret'", PROCESS_PLAIN, "python"},
        {"python", PROCESS_PLAIN, "python"},
        {"./a.out|sshd", PROCESS_PLAIN, "a.out"},
        {"python|eval_tmux.py|jupyter", PROCESS_PLAIN, "eval_tmux.py"},
        {"python|-|secret", PROCESS_PLAIN, "python"},
        {"julia|-e|login(\"secret\")", PROCESS_PLAIN, "julia"},
        {"julia|-t|8|train.jl", PROCESS_PLAIN, "train.jl"},
        {"node|--token|secret|a.js", PROCESS_PLAIN, "node"},
        {"bash|-s|secret.sh", PROCESS_PLAIN, "bash"},
        {"/home/a/My Env/bin/python|train.py", PROCESS_PLAIN, "train.py"},
        {"/opt/titled --key a/secret", PROCESS_PLAIN, "titled"},
        {"python|sshd_logs.py", PROCESS_PLAIN, "sshd_logs.py"},
        {"python|/home/a/.vscode-server/debugpy|train.py", PROCESS_PLAIN, "debugpy"},
        {"node|/usr/lib/code-server/out/node/entry", PROCESS_KEEPER, "node"},
        {"bash|run.sh", PROCESS_PLAIN, "run.sh"},
        {"sh|-c|python train.py --key secret", PROCESS_PLAIN, "sh"},
        {"", PROCESS_PLAIN, "comm"},
        {"python|caf\xE9\033[2J.py", PROCESS_PLAIN, "caf\xC3\xA9\\x1b[2J.py"},
        {"python|-c|from multiprocessing.spawn import spawn_main; spawn_main()", PROCESS_WORKER,
         "python"},
        {"VLLM::EngineCore", PROCESS_WORKER, "VLLM::EngineCore"},
        {"/usr/bin/python3|/usr/local/bin/torchrun|train.py", PROCESS_LAUNCHER, "torchrun"},
        {"mpirun|-np|4|./sim", PROCESS_LAUNCHER, "mpirun"},
        {"python|-Xfrozen_modules=off|-m|ipykernel_launcher|-f|k.json", PROCESS_KERNEL, "notebook"},
        {"/home/a/.vscode-server/python|-m|ipykernel_launcher|--f=k.json", PROCESS_KERNEL,
         "notebook"},
        {"/usr/lib/R/bin/exec/R|--slave|-e|IRkernel::main()", PROCESS_KERNEL, "notebook"},
        {"-bash", PROCESS_SHELL, "bash"},
        {"/bin/bash|--init-file|/x/shellIntegration.sh", PROCESS_SHELL, "bash"},
        {"sshd: ada@pts/0", PROCESS_KEEPER, "sshd"},
        {"sshd-session: ada [priv]", PROCESS_KEEPER, "sshd-session"},
        {"tmux|new|-s|work", PROCESS_KEEPER, "tmux"},
        {"SCREEN|-S|work", PROCESS_KEEPER, "SCREEN"},
        {"python3|/usr/bin/jupyterhub-singleuser", PROCESS_KEEPER, "jupyterhub-singleuser"},
        {"python3|-m|jupyterhub", PROCESS_KEEPER, "jupyterhub"},
        {"/home/a/.vscode-server/bin/1/node|out/server-main.js", PROCESS_KEEPER, "server-main.js"},
        {"/usr/lib/xorg/Xorg|vt1", PROCESS_DESKTOP, "Xorg"},
        {"nvidia-cuda-mps-server", PROCESS_DESKTOP, "nvidia-cuda-mps-server"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct program p = role_of(cases[i].line);
        if (p.role != cases[i].role || strcmp(p.command, cases[i].command) != 0)
            fail_msg("%s gave %d, %s", cases[i].line, p.role, p.command);
    }
    assert_string_equal(role_of("slurmstepd: [4711.batch]").job, "4711");
    assert_string_equal(role_of("python|slurmstepd: [4711.batch]").job, "");
}

static void any_bytes_give_a_plain_name(void **state)
{
    (void)state;
    static const char override[] = {'\xE2', '\x80', '\xAE', 0}; /* Right to left. */
    static const char *const parts[] = {
        "python", "-m",   "-c",    "-",          "/", ":", "\n",        " ", "\xFF", override,
        "pod",    "job_", "slurm", "slurmstepd", "[", ".", "kubepods-", ID,  UID};
    uint64_t seed = 1;
    for (int round = 0; round < 20000; round++) {
        struct buffer line = {0};
        for (uint64_t n = random_next(&seed) % 12; n > 0; n--) {
            uint64_t pick = random_next(&seed) % (COUNT_OF(parts) + 4);
            buffer_add(&line, pick < COUNT_OF(parts) ? parts[pick] : "",
                       pick < COUNT_OF(parts) ? strlen(parts[pick]) : 1);
        }
        struct text text = {buffer_string(&line), line.length};
        struct program p = role_find(text, "comm");
        struct cgroup g = cgroup_parse(text);
        assert_true(p.command[0] && !strpbrk(p.command, "\n\xFF") && !strstr(p.command, override));
        assert_int_equal(strspn(g.id, "0123456789abcdef-"), strlen(g.id));
        buffer_release(&line);
    }
}

static void another_process_with_the_same_pid_is_not_taken(void **state)
{
    (void)state;
    struct error err = {""};
    struct proc_stat stat;
    pid_t child = fork();
    if (child == 0)
        _exit(pause());
    assert_true(proc_read_stat(host_path("/proc/%d/stat", child), &stat));
    assert_int_equal(pidfd_take((struct process_mark){child, stat.start - 1}, &err), PIDFD_GONE);
    int fd = pidfd_take((struct process_mark){child, stat.start}, &err);
    assert_true(fd >= 0 && pidfd_lives(fd, 0));
    assert_int_equal(pidfd_signal(fd, SIGKILL), 0);
    assert_false(pidfd_lives(fd, 60000));
    assert_int_equal(pidfd_take((struct process_mark){child, stat.start}, &err), PIDFD_GONE);
    waitpid(child, NULL, 0);
    assert_int_equal(pidfd_signal(fd, SIGKILL), -1);
    assert_int_equal(pidfd_take((struct process_mark){1, 0}, &err), PIDFD_FAILED);
    close(fd);
}

/* The lively seconds that ten minutes at these rates add. */
static double live_through(struct life *l, double cores, double faults, double io_bytes)
{
    double before = l->lively_seconds;
    for (int i = 0; i < 120; i++)
        life_note(l,
                  (struct host_pulse){l->last.cpu_seconds + 5 * cores, l->last.faults + 5 * faults,
                                      l->last.io_bytes + 5 * io_bytes, l->last.typed_ms},
                  l->last_ms + 5000);
    return l->lively_seconds - before;
}

static void work_on_the_host_is_life_and_spinning_is_not(void **state)
{
    (void)state;
    struct life l = {0};
    assert_true(live_through(&l, 0.02, 500, 2e5) == 0);
    assert_in_range(live_through(&l, 8, 0, 0), 5, 450);
    assert_true(live_through(&l, 8, 0, 0) == 0);
    assert_true(live_through(&l, 8, 5000, 0) == 600);
    assert_true(live_through(&l, 0, 0, 2e6) == 600);
    assert_true(live_through(&l, 0, 0, NAN) == 0 && !l.knows_io);
    double before = l.lively_seconds;
    life_note(&l, (struct host_pulse){0, 0, NAN, 1000}, l.last_ms + 5000);
    assert_true(l.lively_seconds == before + 5);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(cgroups_name_jobs_pods_and_containers),
        cmocka_unit_test(command_lines_give_roles_and_no_arguments),
        cmocka_unit_test(any_bytes_give_a_plain_name),
        cmocka_unit_test(another_process_with_the_same_pid_is_not_taken),
        cmocka_unit_test(work_on_the_host_is_life_and_spinning_is_not),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
