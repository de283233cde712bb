#include "agent/role.h"

#include <stdio.h>

#include "base/alloc.h"
#include "base/escape.h"
#include "model/agent_names.h"

enum { MOST_COMMAND_LENGTH = 40 };

#define SHELLS "sh|bash|dash|zsh|fish|ksh|csh|tcsh|ash|nu|xonsh"
#define PYTHONS "python|pypy"
#define INTERPRETERS PYTHONS "|node|julia|Rscript|perl|ruby|" SHELLS

/* A name that ends with a star is a prefix. */
static const struct {
    enum process_role role;
    const char *names;
} roles[] = {
    {PROCESS_KERNEL, "ipykernel|ipykernel_launcher|ipykernel.*|rsession|xpython|xeus*"},
    {PROCESS_DESKTOP, "Xorg*|X|Xwayland|Xvnc|Xtigervnc|Xvfb|Xdcv|nvidia-cuda-mps*|nv-hostengine|"
                      "nvidia-persistenced|nv-fabricmanager|gnome-*|mutter*|kwin*|plasmashell|sway|"
                      "Hyprland|cinnamon|xfwm4|gdm*|sddm*|lightdm|firefox*|chrome|chromium*|slack|"
                      "nautilus|kitty|alacritty|wezterm*|konsole|ptyxis*|nxnode*|dcvagent"},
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

/* "sshd" of "sshd: ada@pts/0", and "bash" of a login's "-bash". A title is one string, with its
 * arguments, while a path that has arguments after it may have blanks. */
static struct text program_of(struct text first, struct text arguments)
{
    bool is_path = text_starts(first, "/") && arguments.length && arguments.at[0];
    struct text word = is_path ? first : text_word(&first);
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

static struct call find_call(struct text program, struct text arguments)
{
    bool is_python = text_is_any(program, PYTHONS), is_shell = text_is_any(program, SHELLS);
    const char *before_code = is_python  ? "c"
                              : is_shell ? "cs"
                                         : "eEp",
               *before_value = is_python  ? "WX"
                               : is_shell ? "o"
                                          : "tJrI";
    while (arguments.length) {
        struct text word = text_cut(&arguments, 0);
        if (!text_starts(word, "-"))
            return (struct call){.script = word};
        bool is_short = word.length > 1 && word.at[1] != '-';
        char last = word.at[word.length - 1];
        if (is_python && is_short && word.at[1] == 'm' && word.length > 2)
            return (struct call){.script = text_after(word, 2)};
        if (is_python && is_short && last == 'm')
            return (struct call){.script = text_cut(&arguments, 0)};
        if (word.length == 1 || text_is_any(word, "--eval|--print|--command") ||
            (is_short && strchr(before_code, last)))
            return (struct call){.code = arguments.length ? arguments : word};
        if ((word.length == 2 && strchr(before_value, last)) ||
            text_is_any(word, "--rcfile|--init-file"))
            text_cut(&arguments, 0);
    }
    return (struct call){0};
}

static bool is_source_file(struct text name)
{
    const char *dot = name.length ? memrchr(name.at, '.', name.length) : NULL;
    return dot &&
           text_is_any(text_between(dot + 1, name.at + name.length), "py|jl|R|js|mjs|pl|rb|sh");
}

static bool is_editors(struct text path)
{
    for (size_t i = 0; i < COUNT_OF(editor_folders); i++)
        if (text_has(path, editor_folders[i]))
            return true;
    return false;
}

static enum process_role find_role(struct text line, struct text program, struct call call)
{
    struct text first = text_cut(&line, 0), script = base_of(call.script);
    if (text_is_any(program, SHELLS) && !call.script.length && !call.code.length)
        return PROCESS_SHELL;
    if ((text_is(program, "R") && text_has(line, "IRkernel")) ||
        (text_is(program, "julia") && text_has(line, "IJulia")) ||
        text_is(script, "ipykernel_launcher.py"))
        return PROCESS_KERNEL;
    if (text_starts(call.code, "from multiprocessing."))
        return PROCESS_WORKER;
    /* Somebody's sshd_logs.py is no sshd. */
    for (size_t i = 0; i < COUNT_OF(roles) && !is_source_file(script); i++)
        if (is_named(script.length ? script : program, roles[i].names))
            return roles[i].role;
    /* An editor's debugger runs people's Python from its folders too. */
    return is_editors(first) || (text_is(program, "node") && is_editors(call.script))
               ? PROCESS_KEEPER
               : PROCESS_PLAIN;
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

/* Only Python's flags are all known, so another's script must look like one. */
struct program role_find(struct text line, const char *name)
{
    struct text arguments = line, first = text_cut(&arguments, 0),
                program = program_of(first, arguments);
    program = program.length ? program : text_of(name);
    struct text language = without_version(program);
    struct call call =
        text_is_any(language, INTERPRETERS) ? find_call(language, arguments) : (struct call){0};
    struct text script = base_of(call.script);
    bool is_script = script.length && (text_is_any(language, PYTHONS) || is_source_file(script));
    struct program p = {.role = find_role(line, program, call)};
    if (text_is(program, "slurmstepd"))
        find_job(line, &p);
    keep_command(p.role == PROCESS_KERNEL ? text_of(AGENT_NOTEBOOK)
                 : is_script              ? script
                                          : program,
                 &p);
    return p;
}
