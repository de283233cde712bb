#include "unit.h"

#include "scheduler/slurm.h"
#include "scheduler/slurm_ends.h"

#define DAY "2026-03-14T"
#define SACCT "JobID|State|Start|End|NodeList|AllocTRES"
#define RAN "|COMPLETED|" DAY "10:00:00|" DAY "12:00:00|"
#define RUNS "|RUNNING|" DAY "10:00:00|Unknown|"
#define SCONTROL_JOB(id, rest)                                                                     \
    "JobId=" id " JobName=train a=1\n   UserId=ada(1001) GroupId=lab(1)\n   JobState=RUNNING\n"    \
    "   StartTime=" DAY "10:00:00 EndTime=" DAY "22:00:00\n   " rest "\n\n"
#define NODE(name, rest) "NodeName=" name " Arch=x86_64\n   CPUTot=64\n   " rest "\n\n"
#define RESERVATION(name, rest)                                                                    \
    "ReservationName=" name " StartTime=" DAY "08:00:00 EndTime=" DAY "20:00:00\n   " rest "\n\n"

static struct roster roster;
static struct saved_output saved;
static struct zone zone;
static struct error err;
static struct buffer told;

static int forget(void **state __attribute__((unused)))
{
    roster_release(&roster);
    buffer_release(&told);
    zone = (struct zone){0};
    return 0;
}

static int try_reading(const char *text)
{
    saved = (struct saved_output){.text = text_of(text), .zone = &zone};
    err = (struct error){""};
    assert_true(slurm_scheduler.recognises(saved.text));
    return slurm_scheduler.read_saved(&saved, &roster, &err);
}

static void take(const char *text)
{
    if (try_reading(text) < 0)
        fail_msg("%s", err.text);
}

static void tell_span(struct span time)
{
    buffer_format(&told, " %s-%s", instant_format(time.from_ms, "%H:%M").text,
                  time.to_ms == TIME_NEVER ? "" : instant_format(time.to_ms, "%H:%M").text);
}

/* Each as NAME[/UNIT] FROM-TO COUNT, then HOST:COUNT[#INDICES][/PROFILE][~SHARERS] for each. */
static const char *claims(void)
{
    slurm_scheduler.finish(NULL, &roster);
    told.length = 0;
    for (size_t i = 0; i < roster.claims.count; i++) {
        const struct claim *c = roster.claims.items[i];
        buffer_format(&told, "%s%s", i ? "; " : "", c->name);
        if (c->unit != c->name)
            buffer_format(&told, "/%s", c->unit);
        tell_span(c->time);
        buffer_format(&told, " %d", c->count);
        for (size_t j = 0; j < c->placements.count; j++) {
            const struct placement *p = &c->placements.items[j];
            buffer_format(&told, p->whole_host ? " %s:all" : " %s:%d", p->host, p->count);
            if (p->indices)
                buffer_format(&told, "#%llx", (unsigned long long)p->indices);
            if (p->profile)
                buffer_format(&told, "/%s", p->profile);
            if (p->sharers)
                buffer_format(&told, "~%d", p->sharers);
        }
    }
    return buffer_string(&told);
}

static const char *waits(void)
{
    told.length = 0;
    for (size_t i = 0; i < roster.waits.count; i++) {
        buffer_format(&told, "%s%s", i ? "; " : "", roster.waits.items[i].name);
        tell_span(roster.waits.items[i].time);
        buffer_format(&told, " %d", roster.waits.items[i].count);
    }
    return buffer_string(&told);
}

static const char *outages(void)
{
    slurm_end_outages(&roster);
    told.length = 0;
    for (size_t i = 0; i < roster.nodes.count; i++) {
        const struct node *node = roster.nodes.items[i];
        for (size_t j = 0; j < node->outages.count; j++) {
            buffer_format(&told, "%s%s", told.length ? "; " : "", node->name);
            tell_span(node->outages.items[j]);
        }
    }
    return buffer_string(&told);
}

static void assert_refused(const char *text, const char *words)
{
    assert_int_equal(try_reading(text), -1);
    if (!strstr(err.text, words))
        fail_msg("%s", err.text);
}

TEST(typed_gpus_count_once)
{
    take(SACCT "\n1" RAN "n1|cpu=4,gres/gpu:a100=2\n"
               "2" RAN "n1|cpu=4,gres/gpu=2,gres/gpu:a100=2,gres/gpumem=9,gres/gpuutil=80\n"
               "3" RAN "n1|gres/gpu:a100=1,gres/gpu=3\n"
               "4" RAN "n1|cpu=4\n");
    assert_string_equal(claims(),
                        "1 10:00-12:00 2 n1:2; 2 10:00-12:00 2 n1:2; 3 10:00-12:00 3 n1:3");
}

TEST(gpus_asked_for_by_the_job_are_not_missed)
{
    take("JOBID|TRES_PER_NODE|TRES_ALLOC|START_TIME|END_TIME|NODELIST\n"
         "9|N/A|cpu=8,node=2,gres/gpu=4|" DAY "10:00:00|" DAY "23:00:00|n[1-2]\n"
         "10|gres:gpu:3|cpu=8,node=2|" DAY "10:00:00|" DAY "23:00:00|n[3-4]\n");
    assert_string_equal(claims(), "9 10:00- 4 n1:2 n2:2; 10 10:00- 6 n3:3 n4:3");
}

#define BUSY_NODE                                                                                  \
    "NodeName=n1 Gres=gpu:h100:4 State=MIXED AllocTRES=cpu=16 GresUsed=gpu:h100:3(IDX:0-1,3)\n"

TEST(a_node_tells_the_gpus_that_tres_leaves_out)
{
    take(BUSY_NODE);
    take(SACCT "\n7" RUNS "n1|cpu=16\n");
    assert_int_equal(roster.nodes.items[0]->gpus, 4);
    assert_string_equal(claims(), "7 10:00- 3 n1:3#b");
    assert_int_equal(roster.warnings.count, 0);
}

TEST(allocated_gpus_are_not_dealt_among_several_jobs_or_none)
{
    take(BUSY_NODE);
    assert_string_equal(claims(), "");
    assert_non_null(strstr(roster.warnings.items[0], "IDX 0,1,3 on n1"));
    take(SACCT "\n7" RUNS "n1|cpu=8\n8" RUNS "n1|cpu=8\n");
    assert_string_equal(claims(), "7 10:00- 0 n1:0; 8 10:00- 0 n1:0");
}

TEST(command_lines_count_where_accounting_does_not)
{
    take(SACCT "|SubmitLine\n"
               "1" RAN "n[1-2]|cpu=2|sbatch -p a --gres=gpu:v100:2 run.sh --gpus 8\n"
               "2" RAN "n1|cpu=2|sbatch --exclusive run.sh --gpus 8\n"
               "3" RAN "n1|cpu=2|srun -n3 --gpus-per-task=1 --pty bash\n"
               "4" RAN "n1|cpu=2|sbatch --wrap sleep 9 && true -G a100:2\n");
    assert_string_equal(claims(), "1 10:00-12:00 4 n1:2 n2:2; 2 10:00-12:00 0 n1:0; "
                                  "3 10:00-12:00 3 n1:3; 4 10:00-12:00 2 n1:2");
    assert_false(roster.claims.items[0]->interactive);
    assert_true(roster.claims.items[2]->interactive);
}

TEST(arrays_components_and_requeues)
{
    take("JobIDRaw|" SACCT "\n"
         "15|12_3" RAN "n[1-2]|gres/gpu=3\n"
         "21|20+1|SUSPENDED|" DAY "10:00:00|Unknown|n3|gres/gpu=1\n"
         "30|30|REQUEUED|" DAY "08:00:00|" DAY "09:00:00|n4|gres/gpu=1\n"
         "30|30" RUNS "n5|gres/gpu=1\n");
    take(SACCT "\n12_3" RUNS "n[1-2]|gres/gpu=3\n");
    assert_string_equal(claims(), "12_3/15 10:00-12:00 3 n1:0 n2:0; 20/21 10:00- 1 n3:1; "
                                  "30 08:00-09:00 1 n4:1; 30 10:00- 1 n5:1");
}

TEST(steps_count_only_without_their_job)
{
    take(SACCT "\n1.0" RAN "n1|gres/gpu=1\n1" RAN "n[1-2]|gres/gpu=4\n1.batch" RAN "n1|gres/gpu=2\n"
               "2.batch" RAN "n3|gres/gpu=2\n2.extern" RAN "n[3-4]|gres/gpu=4\n");
    assert_string_equal(claims(), "1 10:00-12:00 4 n1:2 n2:2; 2 10:00-12:00 4 n3:2 n4:2");
}

TEST(old_columns_in_another_order)
{
    take("AllocGRES;Elapsed;NodeList;Start;State;JobID;WCKey;\n"
         "gpu:4;1-01:30:00;n[08-09];1773482400;CANCELLED by 5;7;*vision;\n");
    assert_string_equal(claims(), "7 10:00-11:30 4 n08:2 n09:2");
    assert_string_equal(claim_tag(roster.claims.items[0], text_of("project")), "vision");
}

TEST(names_may_hold_delimiters_and_line_ends)
{
    take("JobName|User|" SACCT "|Comment|ExitCode\n"
         "x|ada|1" RAN "n1|gres/gpu=1|one\n\ntwo|0:0\n"
         "a|eve|ada|2" RAN "n1|gres/gpu=1||0:0\n"
         "x|ada|3|COMPLETED\n"
         "x|ada|4" RAN "n[1-|gres/gpu=1||0:0\n");
    assert_string_equal(claims(), "1 10:00-12:00 1 n1:1; 2 10:00-12:00 1 n1:1");
    assert_string_equal(roster.claims.items[0]->comment, "one\n\ntwo");
    assert_string_equal(roster.claims.items[1]->title, "a|eve");
    assert_string_equal(roster.claims.items[1]->user, "ada");
    assert_int_equal(saved.counts.skipped_rows, 2);
    assert_int_equal(saved.counts.examples[0].line, 6);
}

TEST(a_row_that_could_be_of_two_users_is_damage)
{
    assert_refused(SACCT "|JobName|User|Comment\n1" RAN "n1|gres/gpu=1|a|eve|ada|b\n",
                   "line 2, it has too many columns");
}

TEST(commas_as_the_delimiter)
{
    take("JobID,State,Start,End,NodeList,AllocTRES,User\n"
         "1,RUNNING," DAY "10:00:00,Unknown,n[1,3],billing=2,cpu=2,gres/gpu=2,ada\n"
         "2,RUNNING," DAY "10:00:00,Unknown,\"a1,b1\",\"cpu=2,gres/gpu=4\",bob\n");
    assert_string_equal(claims(), "1 10:00- 2 n1:1 n3:1; 2 10:00- 4 a1:2 b1:2");
}

TEST(narrow_columns_never_give_a_wrong_number)
{
    take("JobID         State               Start NodeList         AllocTRES    Elapsed \n"
         "-------- ---------- ------------------- -------- ----------------- ---------- \n"
         "1        CANCELLED+ " DAY "10:00:00       n1        gres/gpu=2   01:00:00 \n"
         "1.exter+  COMPLETED " DAY "10:00:00       n1        gres/gpu=2   01:00:00 \n"
         "2           RUNNING " DAY "10:00:00       n2 cpu=1,gres/gpu=1+   01:00:00 \n"
         "1234567+    RUNNING " DAY "10:00:00       n3        gres/gpu=1   01:00:00 \n");
    assert_string_equal(claims(), "1 10:00-11:00 2 n1:2; 2 10:00- 0 n2:0");
    assert_int_equal(saved.counts.dropped_values, 1);
    assert_int_equal(saved.counts.skipped_rows, 1);
}

TEST(squeue_lined_up)
{
    take("  JOBID     NAME ST          START_TIME         SUBMIT_TIME TRES_PER_NODE "
         "NODELIST(REASON)\n"
         "      5   my job  R " DAY "10:00:00 " DAY "09:00:00    gres/gpu:2 n1\n"
         "      6     next PD                 N/A " DAY "09:30:00    gres/gpu:2 (Dependency)\n");
    take("JOBID     STATE     START_TIME          NODELIST  TRES_ALLOC          \n"
         "7         RUNNING   " DAY "10:00:00 n2        cpu=1,gres/gpu=8    \n"
         "8         RUNNING   " DAY "10:00:00 n3        cpu=10000,gres/gpu=1\n");
    assert_string_equal(claims(), "5 10:00- 2 n1:2; 7 10:00- 8 n2:8; 8 10:00- 0 n3:0");
    assert_string_equal(roster.claims.items[0]->title, "my job");
    assert_string_equal(waits(), "");
}

TEST(columns_with_no_heading_are_inferred_or_refused)
{
    take("41|ada|" DAY "09:00:07" RAN "gpu[1-2]|cpu=2,gres/gpu=4,node=2\n"
         "42|bob|" DAY "09:00:09" RUNS "gpu3|cpu=2,gres/gpu=1,node=1\n");
    assert_string_equal(claims(), "41 10:00-12:00 4 gpu1:2 gpu2:2; 42 10:00- 1 gpu3:1");
    assert_null(roster.claims.items[0]->user);
    assert_non_null(strstr(roster.warnings.items[0], "column 5 was taken for the start"));
    assert_refused("43|user01" RAN "gpu1|gres/gpu=1,node=1\n", "a job's node list");
    assert_refused("44|RUNNING|" DAY "10:00:07|" DAY "12:00:07|gpu1|gres/gpu:1\n", "a job's start");
}

TEST(output_that_tells_too_little_is_refused)
{
    assert_refused("JobID|JobName|Partition|Account|State\n1|a|b|c|RUNNING\n", "no start times");
    assert_refused(SACCT "\n1|RUNNING|Ystday 10:00|Unknown|n1|\n", "SLURM_TIME_FORMAT");
    assert_refused(SACCT "\n1|RUNNING|03/04/2026 10:00|Unknown|n1|\n", "SLURM_TIME_FORMAT");
    assert_refused("Cluster|Name|TRES|TimeStart|TimeEnd\n", "NodeName,Flags");
    assert_refused("{\"jobs\": [{\"job_state\": ", "not valid JSON");
    assert_refused("{\"meta\": {\"data_parser\": 1}, \"errors\": [{\"error\": \"denied\"}]}",
                   "denied");
}

TEST(telemetry_is_not_claimed)
{
    static const char *const others[] = {
        "timestamp,jobid,user,state,utilization.gpu\n1773482400,5,ada,RUNNING,90\n",
        "DCGM_FI_DEV_GPU_UTIL{hpc_job=\"5\",JobId=\"5\"} 0\n",
        "{\"kind\": \"List\", \"items\": [{\"job_state\": 1}]}",
        "{\"status\": \"success\", \"data\": {\"result\": []}}",
        "1773482400;0;97;300.5\n",
        "",
    };
    for (size_t i = 0; i < COUNT_OF(others); i++)
        assert_false(slurm_scheduler.recognises(text_of(others[i])));
}

TEST(only_waits_for_gpus_are_waits)
{
    take(SACCT "|Eligible|Reason|ReqTRES\n"
               "1" RAN "n1|gres/gpu=1|" DAY "09:00:00|Dependency|gres/gpu=1\n"
               "2|CANCELLED|None|" DAY "11:00:00|None assigned||" DAY "09:00:00|None|gres/gpu=8\n"
               "3|PENDING|Unknown|Unknown|None assigned||" DAY "09:00:00|Priority|gres/gpu=2\n"
               "4|PENDING|Unknown|Unknown|None assigned||" DAY "09:00:00|JobHeldUser|gres/gpu=2\n"
               "5|PENDING|Unknown|Unknown|None assigned||Unknown|None|gres/gpu=2\n"
               "6|PENDING|Unknown|Unknown|None assigned||" DAY "09:00:00|Resources|cpu=2\n"
               "7|EXPEDITING|Unknown|Unknown|None assigned||" DAY "09:00:00|None|gres/gpu=4\n");
    assert_string_equal(waits(), "1 09:00-10:00 1; 2 09:00-11:00 8; 3 09:00- 2; 7 09:00- 4");
    assert_string_equal(claims(), "1 10:00-12:00 1 n1:1");
    assert_true(roster.knows_queue);
}

TEST(an_end_in_the_repeated_hour_follows_its_start)
{
    assert_int_equal(zone_open(&zone, "Europe/Berlin", &err), 0);
    take(SACCT "\n1|FAILED|2026-10-25T02:40:00|2026-10-25T02:10:00|n1|gres/gpu=1\n");
    assert_string_equal(claims(), "1 00:40-01:10 1 n1:1");
}

TEST(scontrol_names_devices_slices_and_shards)
{
    take(SCONTROL_JOB("1", "NodeList=n[1-3] BatchFlag=0\n"
                           "     Nodes=n[1-2] CPU_IDs=0 GRES=gpu:a:1(IDX:0),gpu:b:2(IDX:2-3)\n"
                           "     Nodes=n3 CPU_IDs=0 GRES_IDX=gpu(IDX:7)\n"
                           "   MinCPUsNode=1\n   Comment=x Nodes=n9 GRES=gpu:1(IDX:0)")
             SCONTROL_JOB("2", "Nodes=n4 GRES=gpu:a100_1g.10gb:2(IDX:4-5)")
                 SCONTROL_JOB("3", "Nodes=n5 GRES=shard:2(0/8,2/8)")
                     SCONTROL_JOB("4", "NodeList=n6 TRES=cpu=1"));
    assert_string_equal(claims(), "1 10:00- 7 n1:3#d n2:3#d n3:1#80; 2 10:00- 2 n4:2/1g.10gb; "
                                  "3 10:00- 1 n5:1#2~4");
    const struct claim *c = roster.claims.items[0];
    assert_string_equal(c->title, "train a=1");
    assert_string_equal(c->user, "ada");
    assert_string_equal(c->comment, "x Nodes=n9 GRES=gpu:1(IDX:0)");
    assert_true(c->interactive);
}

TEST(outages_begin_when_slurm_says)
{
    take(NODE("n1",
              "Gres=gpu:4 NodeHostName=a1\n   State=IDLE+DRAIN\n   Reason=fan=3 Temp=9 [root@" DAY
              "11:00:00]") NODE("n2", "State=DOWN*") NODE("n3", "State=IDLE+CLOUD+POWERED_DOWN"));
    take("Cluster|NodeName|TimeStart|TimeEnd|State|Reason\n"
         "||" DAY "01:00:00|Unknown||Cluster Registered TRES\n"
         "|n1|" DAY "02:00:00|" DAY "03:00:00|DOWN*|a|b\n");
    take(RESERVATION("fix", "Nodes=n3 Flags=MAINT,SPEC_NODES"));
    assert_string_equal(outages(), "n1 02:00-03:00; n1 11:00-; n3 08:00-20:00");
    assert_string_equal(roster.nodes.items[0]->reason, "fan=3 Temp=9");
    assert_string_equal(roster.nodes.items[0]->alias, "a1");
    assert_non_null(strstr(roster.warnings.items[0], "since when 1 of its nodes"));
}

TEST(reservations_hold_whole_nodes_or_gpus)
{
    take(RESERVATION("all", "Nodes=n[1-2] TRES=cpu=128 Users=ada Accounts=a,b")
             RESERVATION("cores", "Nodes=n1 TRES=cpu=2")
                 RESERVATION("listed", "Nodes=n7\n     NodeName=n7 CoreIDs=0-3\n   TRES=cpu=4")
                     RESERVATION("two", "Nodes=n1 TRES=cpu=2,gres/gpu=2 Users=-ada")
                         RESERVATION("float", "Nodes=n1 Flags=TIME_FLOAT"));
    take(NODE("n1", "Gres=gpu:4 State=IDLE") NODE("n2", "Gres=(null) State=IDLE"));
    assert_string_equal(claims(), "all 08:00-20:00 0 n1:all; two 08:00-20:00 2 n1:2");
    assert_string_equal(roster.claims.items[0]->user, "ada");
    assert_null(roster.claims.items[0]->account);
    assert_null(roster.claims.items[1]->user);
    assert_int_equal(roster.warnings.count, 0);
}

TEST(json_of_old_and_new_versions)
{
    take("{\"jobs\": [{\"job_id\": 8, \"array_job_id\": {\"set\": true, \"number\": 3},"
         " \"array_task_id\": {\"set\": true, \"number\": 0}, \"job_state\": [\"RUNNING\"],"
         " \"start_time\": {\"set\": true, \"number\": 1773482400}, \"nodes\": \"n[1-2]\","
         " \"end_time\": {\"set\": true, \"infinite\": true, \"number\": 0},"
         " \"gres_detail\": [\"gpu:2(IDX:0-1)\", \"gpu:1(IDX:3)\"]},"
         " {\"job_id\": 9, \"het\": {\"job_id\": 7}, \"state\": {\"current\": \"FAILED\"},"
         " \"time\": {\"start\": 1773482400, \"end\": 1773486000}, \"nodes\": \"n3\","
         " \"tres\": {\"allocated\": [{\"type\": \"gres\", \"name\": \"gpu\", \"count\": 2},"
         " {\"type\": \"gres\", \"name\": \"gpu:l4\", \"count\": 2}]}}, 5],"
         " \"nodes\": [{\"name\": \"n4\", \"state\": \"idle\", \"state_flags\": [\"DRAIN\"],"
         " \"reason_changed_at\": 1773482400}],"
         " \"reservations\": [{\"name\": \"r\", \"node_list\": \"n5\", \"start_time\": 1773482400,"
         " \"end_time\": 4294967295, \"flags\": []}]}");
    assert_string_equal(claims(), "3_0/8 10:00- 3 n1:2#3 n2:1#8; 7/9 10:00-11:00 2 n3:2; "
                                  "r 10:00- 0 n5:all");
    assert_string_equal(outages(), "n4 10:00-");
    assert_int_equal(saved.counts.skipped_rows, 1);
}

#define CASE(name) cmocka_unit_test_teardown(name, forget)

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(typed_gpus_count_once),
        CASE(gpus_asked_for_by_the_job_are_not_missed),
        CASE(a_node_tells_the_gpus_that_tres_leaves_out),
        CASE(allocated_gpus_are_not_dealt_among_several_jobs_or_none),
        CASE(command_lines_count_where_accounting_does_not),
        CASE(arrays_components_and_requeues),
        CASE(steps_count_only_without_their_job),
        CASE(old_columns_in_another_order),
        CASE(names_may_hold_delimiters_and_line_ends),
        CASE(a_row_that_could_be_of_two_users_is_damage),
        CASE(commas_as_the_delimiter),
        CASE(narrow_columns_never_give_a_wrong_number),
        CASE(squeue_lined_up),
        CASE(columns_with_no_heading_are_inferred_or_refused),
        CASE(output_that_tells_too_little_is_refused),
        CASE(telemetry_is_not_claimed),
        CASE(only_waits_for_gpus_are_waits),
        CASE(an_end_in_the_repeated_hour_follows_its_start),
        CASE(scontrol_names_devices_slices_and_shards),
        CASE(outages_begin_when_slurm_says),
        CASE(reservations_hold_whole_nodes_or_gpus),
        CASE(json_of_old_and_new_versions),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
