#include "agent/role.h"

#include <stdio.h>

#include "base/alloc.h"
#include "base/escape.h"
#include "model/agent_names.h"

enum { MOST_COMMAND_LENGTH = 40 };

#define SHELLS "sh|bash|dash|zsh|fish|ksh|csh|tcsh|ash|nu|xonsh"
#define INTERPRETERS "python|pypy|node|julia|Rscript|perl|ruby|" SHELLS

/* A name that ends with a star is a prefix. */
static const struct {
    enum process_role role;
    const char *names;
} roles[] = {
    {PROCESS_KERNEL, "ipykernel|ipykernel_launcher|ipykernel.*|rsession|xpython|xeus*"},
    {PROCESS_DESKTOP, "Xorg*|X|Xwayland|Xvnc|Xtigervnc|Xvfb|Xdcv|nvidia-cuda-mps*|nv-hostengine|"
                      "nvidia-persistenced|nv-fabricmanager|gnome-*|mutter*|kwin*|plasmashell|sway|"
                      "Hyprland|cinnamon|xfwm4|gdm*|sddm*|lightdm|firefox*|chrome|chromium*|slack|"
                      "nautilus|kitty|alacritty|wezterm*|konsole|nxnode*|dcvagent"},
    {PROCESS_KEEPER, "systemd|init|login|getty|agetty|cron|crond|atd|sshd*|dropbear|mosh-server|"
                     "tailscaled|tmux*|screen|SCREEN|zellij|dtach|abduco|ttyd|jupyter|jupyterhub*|"
                     "jupyter-lab*|jupyterlab|jupyter-notebook|jupyter-nbclassic|jupyter-server|"
                     "jupyter_server|notebook|sudospawner*|batchspawner*|code|code-server|"
                     "code-tunnel|code-insiders|cursor|openvscode-server|zed|zed-remote-server*|"
                     "remote-dev-server*|pycharm*|rserver|emacs*|vim|nvim|slurmd|slurmstepd|"
                     "containerd*|dockerd|conmon|kubelet|supervisord"},
    {PROCESS_LAUNCHER, "torchrun|torch.distributed.run|torch.distributed.launch|accelerate|"
                       "accelerate-launch|deepspeed|deepspeed.launcher.*|horovodrun|mpirun*|"
                       "mpiexec*|orterun|orted|prterun|prted|hydra_pmi_proxy|vllm|"
                       "vllm.entrypoints.*|sglang.launch_server|text-generation-launcher"},
    {PROCESS_WORKER, "VLLM::*|sglang::*|pt_data_worker|joblib.externals.loky.*"},
};

/* Editors' servers run as plain node or java, from these folders. */
static const char *const editor_folders[] = {".vscode-server", ".cursor-server", ".windsurf-server",
                                             "/code-server/", "/JetBrains/RemoteDev"};

static bool is_named(struct text command, const char *names)
{
    for (struct text rest = text_of(names); rest.length;) {
        struct text name = text_cut(&rest, '|');
        size_t stem = name.length - (name.at[name.length - 1] == '*');
        if ((stem < name.length ? command.length >= stem : command.length == stem) &&
            memcmp(command.at, name.at, stem) == 0)
            return true;
    }
    return false;
}

static struct text base_of(struct text path)
{
    const char *slash = path.length ? memrchr(path.at, '/', path.length) : NULL;
    return slash ? text_between(slash + 1, path.at + path.length) : path;
}

/* "sshd" of "sshd: ada@pts/0", and "bash" of a login's "-bash". */
static struct text program_of(struct text first)
{
    struct text word = text_word(&first);
    word = base_of(text_after(word, text_starts(word, "-")));
    word.length -= word.length && word.at[word.length - 1] == ':';
    return word;
}

static struct text without_version(struct text program)
{
    while (program.length &&
           (is_digit(program.at[program.length - 1]) || program.at[program.length - 1] == '.'))
        program.length--;
    return program;
}

struct call {
    struct text script; /* Or module. Empty if there is none. */
    struct text code;   /* Given in the line itself. */
};

static struct call find_call(struct text arguments)
{
    while (arguments.length) {
        struct text word = text_cut(&arguments, 0);
        bool is_short = word.length > 1 && word.at[0] == '-' && word.at[1] != '-';
        char last = (char)(is_short ? word.at[word.length - 1] : 0);
        if (!text_starts(word, "-"))
            return (struct call){.script = word};
        if (is_short && word.at[1] == 'm' && word.length > 2)
            return (struct call){.script = text_after(word, 2)};
        if (last == 'm')
            return (struct call){.script = text_cut(&arguments, 0)};
        if (last == 'c' || text_is_any(word, "--eval|--command"))
            return (struct call){.code = arguments.length ? arguments : word};
        if (last == 'W' || last == 'X' || last == 'o' || text_is_any(word, "--rcfile|--init-file"))
            text_cut(&arguments, 0);
    }
    return (struct call){0};
}

static enum process_role find_role(struct text line, struct text program, struct text command,
                                   struct call call)
{
    struct text first = text_cut(&line, 0);
    if (text_is_any(program, SHELLS) && !call.script.length && !call.code.length)
        return PROCESS_SHELL;
    if ((text_is(program, "R") && text_has(line, "IRkernel")) ||
        (text_is(program, "julia") && text_has(line, "IJulia")))
        return PROCESS_KERNEL;
    if (text_starts(call.code, "from multiprocessing."))
        return PROCESS_WORKER;
    for (size_t i = 0; i < COUNT_OF(roles); i++)
        if (is_named(command, roles[i].names))
            return roles[i].role;
    for (size_t i = 0; i < COUNT_OF(editor_folders); i++)
        if (text_has(first, editor_folders[i]))
            return PROCESS_KEEPER;
    return PROCESS_PLAIN;
}

/* "slurmstepd: [4711.batch]" */
static void find_job(struct text line, struct program *p)
{
    struct text title = text_cut(&line, 0);
    text_cut(&title, '[');
    struct text job = text_cut(&title, '.');
    if (job.length && job.length < sizeof p->job && text_all_digits(job))
        memcpy(p->job, job.at, job.length);
}

/* Prometheus refuses a whole page for one label that is not UTF-8. */
static void keep_command(struct text command, struct program *p)
{
    size_t length = MIN(command.length, MOST_COMMAND_LENGTH);
    while (length && length < command.length && (command.at[length] & 0xC0) == 0x80)
        length--;
    char *raw = alloc_string(length ? command.at : "", length);
    struct buffer safe = {0};
    escape_terminal(&safe, raw);
    bool fits = safe.length && safe.length < sizeof p->command;
    snprintf(p->command, sizeof p->command, "%s", fits ? buffer_string(&safe) : "process");
    buffer_release(&safe);
    free(raw);
}

struct program role_find(struct text line, const char *name)
{
    struct text arguments = line, program = program_of(text_cut(&arguments, 0));
    program = program.length ? program : text_of(name);
    struct call call = text_is_any(without_version(program), INTERPRETERS) ? find_call(arguments)
                                                                           : (struct call){0};
    struct text command = base_of(call.script).length ? base_of(call.script) : program;
    struct program p = {.role = find_role(line, program, command, call)};
    if (text_is(program, "slurmstepd"))
        find_job(line, &p);
    keep_command(p.role == PROCESS_KERNEL ? text_of(AGENT_NOTEBOOK) : command, &p);
    return p;
}
