/* The Lua scripts, which the build embeds. Each file in lua/scripts/ begins with its contract, and
 * calls.def names its arguments and its reply. */
#pragma once

#include "common/queue/calls.h"
#include "common/redis/client.h"

/* Grouped as the folders of lua/scripts/ are. */
extern const struct script SCRIPT_GROUP_TURN, SCRIPT_LINKS, SCRIPT_LIST_APPEND,
    SCRIPT_MESSAGE_APPLY, SCRIPT_OUTBOX_READ;
extern const struct script SCRIPT_ACCEPT, SCRIPT_CANCEL, SCRIPT_PAUSE, SCRIPT_PUSH, SCRIPT_RECRAWL,
    SCRIPT_RESCHEDULE, SCRIPT_RESTORE_SETTINGS, SCRIPT_RESUME_AUTO_PAUSED, SCRIPT_WALK;
extern const struct script SCRIPT_ADMIT, SCRIPT_ADMIT_AHEAD, SCRIPT_COOKIES, SCRIPT_FETCHER_TURN,
    SCRIPT_JAR_READ, SCRIPT_PEEK, SCRIPT_SKIM;
extern const struct script SCRIPT_CONFIGURE, SCRIPT_HEARTBEAT, SCRIPT_JOIN, SCRIPT_MIGRATE,
    SCRIPT_MSET, SCRIPT_OPEN, SCRIPT_READ_SETTINGS, SCRIPT_RETIRE;
extern const struct script SCRIPT_FORECAST, SCRIPT_HOSTS, SCRIPT_REPORT, SCRIPT_STATUS,
    SCRIPT_WHY_HOST, SCRIPT_WHY_URL;
extern const struct script SCRIPT_BEGIN_AGAIN, SCRIPT_RENDERER_TURN, SCRIPT_RESOURCE,
    SCRIPT_ROUND_TURN, SCRIPT_STAGE_TURN;
