/* actor_call.h - makes one call of an actor, and prints what came of it as JSON. */
#ifndef GPUREAP_TESTS_ACTOR_CALL_H
#define GPUREAP_TESTS_ACTOR_CALL_H

#include "base/json_writer.h"
#include "base/tree.h"
#include "model/settings.h"
#include "scheduler/actor.h"

static const char *const outcomes[] = {"done", "waiting", "gone", "declined", "unsure"};
static const char *const aftermaths[] = {"untouched", "stopped", "undone", "gone", "unsure"};

static const char *plan(const struct actor_ops *ops, void *actor, const struct action *a,
                        struct json_writer *w, struct error *err)
{
    struct plan p = {0};
    enum outcome outcome = ops->plan(actor, a, &p, err);
    json_bool(w, "is_final", p.is_final);
    json_bool(w, "is_partial", p.is_partial);
    json_bool(w, "checkpoints", p.checkpoints);
    json_bool(w, "needs_approval", p.needs_approval);
    json_number(w, "share", p.share);
    json_string(w, "words", p.words);
    json_string(w, "identity", p.identity);
    json_string(w, "undo", p.undo);
    plan_release(&p);
    return outcomes[outcome];
}

/* On the first scheduler of the settings. `given` has the action's members. */
static void actor_call(const struct actor_ops *ops, const struct settings *s, const char *call,
                       const struct target *target, yajl_val given)
{
    struct action a = {target, &s->policy, tree_text_at(given, "key"), tree_text_at(given, "undo"),
                       tree_text_at(given, "reason")};
    struct json_writer w = {.file = stdout};
    struct error err = {""};
    struct text name = text_of(call);
    void *actor = ops->open(&s->schedulers.items[0]);
    json_open_object(&w, NULL);
    json_string(&w, "outcome",
                text_is(name, "plan")     ? plan(ops, actor, &a, &w, &err)
                : text_is(name, "ask")    ? outcomes[ops->ask_checkpoint(actor, &a, &err)]
                : text_is(name, "await")  ? outcomes[ops->await_checkpoint(actor, &a, &err)]
                : text_is(name, "stop")   ? outcomes[ops->stop(actor, &a, &err)]
                : text_is(name, "look")   ? aftermaths[ops->look(actor, &a, &err)]
                : text_is(name, "resume") ? outcomes[ops->resume(actor, &a, &err)]
                                          : "no such call");
    json_string(&w, "error", err.text);
    json_close(&w);
    ops->close(actor);
}

#endif
