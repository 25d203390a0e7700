/* control.h: srt's --control-fd, on which each line is a whole new configuration. */
#pragma once

#include <uv.h>

#include "engine/run/live_settings.h"

struct control;

/* NULL if fd is 0. */
struct control *control_open(uv_loop_t *loop, int fd, struct live_settings *settings);
void control_close(struct control *control);
